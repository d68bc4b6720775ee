"""Programs that are held as text: gathering their imports, writing them out, quoting them."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pyfuthark.support.wording import printable

_ABSOLUTE_IMPORT = re.compile(r'\b(import\s*")(/(?!prelude/)[^"]*)')
# Comments and literals are matched too, so that no import is found inside one.
_IMPORT = re.compile(
    r"""--.*|"(?:[^"\\\n]|\\.)*"|(?<![\w'])'(?:[^'\\]|\\.)'"""
    r"""|(?<![\w'])import(?:\s|--.*\n)*+"([^"\n]*)\""""
)


def name_for_text(label: str) -> str:
    """What locations call a program that is in no file. Nothing that it imports is so named."""
    return f"<{label}>.fut"


def with_imports(name: str, text: str) -> dict[str, str]:
    """`text`, and all that it imports from the working directory, as `Build.sources` has them."""
    sources, unread = {name: text}, [name]
    while unread:
        importer = unread.pop()
        for imported in filter(None, _IMPORT.findall(sources[importer])):
            file = os.path.normpath(Path(importer).parent / f"{imported}.fut")
            if file not in sources and not file.startswith("/prelude/"):
                with suppress(FileNotFoundError):  # the compiler says where it was wanted
                    sources[file] = Path(file).read_text("utf-8")
                    unread.append(file)
    return dict(sorted(sources.items()))


def write_sources(name: str, sources: Mapping[str, str], root: Path) -> Path:
    """Returns the program's path. The files on disk may have changed since it was built.

    If one that is imported by its absolute path has, `root` stands for / in all such imports.
    """
    levels_above = max(Path(file).parts.count("..") for file in sources)
    home = "/_" * (levels_above + 1)
    unchanged = all(_holds(Path(file), text) for file, text in sources.items() if file[0] == "/")

    def place_of(file: str) -> Path:
        return root / os.path.normpath(Path(home, file)).lstrip("/")

    def moved(text: str, place: Path) -> str:
        def relative(found: re.Match[str]) -> str:
            return found[1] + os.path.relpath(place_of(found[2]), place.parent)

        return _ABSOLUTE_IMPORT.sub(relative, text)

    for file, text in sources.items():
        place = place_of(file)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_text(text if unchanged else moved(text, place), "utf-8")
    return place_of(name)


def _holds(file: Path, text: str) -> bool:
    return file.is_file() and file.read_text("utf-8") == text


def with_line_quoted(message: str, name: str, sources: Mapping[str, str]) -> str:
    """Show the first line that `message` names of a program that no editor can open."""
    place = re.search(rf"{re.escape(name)}:(\d+)", message) if name.startswith("<") else None
    if place is None:
        return message
    number = int(place[1])
    line = "".join(sources[name].split("\n")[number - 1 : number])
    return f"{message}\n\n{number:>5} | {printable(line.rstrip())}"
