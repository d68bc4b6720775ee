"""The road that every program takes: compile, splice, build a shared library, cache it."""

import contextlib
import hashlib
import json
import platform
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pyfuthark.errors import CompileError
from pyfuthark.support.files import StrPath, written_whole
from pyfuthark.toolchain import artifact
from pyfuthark.toolchain.artifact import Build, open_build
from pyfuthark.toolchain.cache import cache_directory, is_intact, make_once, seal
from pyfuthark.toolchain.compilers import commands
from pyfuthark.toolchain.compilers.c_compiler import CCompiler, find_c_compiler
from pyfuthark.toolchain.compilers.futhark import Futhark, find_futhark
from pyfuthark.toolchain.cpu import cpu_level
from pyfuthark.toolchain.runtime import splice
from pyfuthark.toolchain.runtime.instrumenting import instrumented

# Beside all of the runtime.
_SHAPE_A_BUILD = ("building.py", "line_table.py", "compilers/c_compiler.py")


def build(
    path: StrPath,
    *,
    level: str | None = None,
    c_compiler: CCompiler | None = None,
    announce: bool = False,
    safe: bool = False,
) -> Build:
    """The library for the program at `path`, from the cache if nothing in it has changed.

    With `safe`, the compiler ignores `#[unsafe]`.
    """
    program = Path(path).absolute()
    if not program.is_file():
        raise FileNotFoundError(f"there is no Futhark program at {path}")
    if program.suffix != ".fut":
        raise ValueError(f"{path} is not a Futhark program: its name does not end in .fut")
    futhark, c_compiler = find_futhark(), c_compiler or find_c_compiler()
    recipe = _Recipe(program, futhark, c_compiler, level or cpu_level(), safe)

    # Listing the imports takes longer than all the rest of a warm load, so try the last list.
    # A hit is sound: changing the list takes an edit to a file that is on it.
    memo = cache_directory() / "imports" / _digest(str(program))
    with contextlib.suppress(OSError, ValueError):
        if is_intact(entry := recipe.entry(recipe.read(json.loads(memo.read_bytes())))):
            return open_build(entry)

    sources = recipe.read(recipe.futhark.imports(program))

    def fill(directory: Path) -> None:
        if announce:
            commands.announce(f"compiling {program.name} for {recipe.level}; this happens once")
        recipe.compile(sources, directory)

    entry = make_once(recipe.entry(sources), fill, is_intact)
    memo.parent.mkdir(exist_ok=True)
    with written_whole(memo) as draft:
        draft.write_text(json.dumps(list(sources)))
    return open_build(entry)


@dataclass(frozen=True)
class _Recipe:
    program: Path
    futhark: Futhark
    c_compiler: CCompiler
    level: str
    safe: bool

    def read(self, names: list[str]) -> dict[str, str]:
        return {name: (self.program.parent / name).read_text("utf-8") for name in names}

    def facts(self, sources: dict[str, str]) -> dict[str, object]:
        return {
            "name": self.program.name,
            "sources": sources,
            "futhark_version": self.futhark.version,
            "c_compiler": self.c_compiler.version,
            "flags": self.c_compiler.flags(self.level),
            "cpu_level": self.level,
        }

    def entry(self, sources: dict[str, str]) -> Path:
        """The cache entry, named by all that goes into it.

        `futhark hash` will not do: it ignores moved lines, which would leave locations stale.
        """
        ours = sorted([*splice.HEADERS.rglob("*.h"), *splice.HEADERS.rglob("*.py")])
        ours += [Path(__file__).parent / name for name in _SHAPE_A_BUILD]
        key = _digest(
            self.facts(sources),
            [file.read_text("utf-8") for file in ours],
            [sys.platform, platform.machine(), self.safe, *self.c_compiler.command[1:]],
        )
        return cache_directory() / "builds" / key

    def compile(self, sources: dict[str, str], directory: Path) -> None:
        from pyfuthark.toolchain.line_table import line_table  # slow to import

        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            c_file = Path(scratch, "program.c")
            self.futhark.compile(self.program, c_file.with_suffix(""), safe=self.safe)
            if self.read(list(sources)) != sources:
                raise CompileError(f"{self.program.name} changed while it was compiled: try again")
            c_source, sites = instrumented(c_file.read_text("utf-8"), self.futhark.version, sources)
            c_file.write_text(c_source, "utf-8")
            flags = self.c_compiler.flags(self.level)
            self.c_compiler.compile(c_file, directory / artifact.LIBRARY, flags, splice.HEADERS)
            shutil.move(c_file.with_suffix(".h"), directory / artifact.HEADER)
            shutil.move(c_file.with_suffix(".json"), directory / artifact.MANIFEST)
        (directory / artifact.FACTS).write_text(json.dumps({**self.facts(sources), "sites": sites}))
        lines = line_table(directory / artifact.LIBRARY, list(sources))
        (directory / artifact.LINES).write_bytes(lines)
        seal(directory)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
