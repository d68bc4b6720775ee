"""The folder that `pyfuthark build` writes: a build for each CPU, the sources, and a type stub."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pyfuthark import __version__
from pyfuthark.errors import ToolchainError, notice
from pyfuthark.support.files import written_together
from pyfuthark.toolchain import artifact, cpu
from pyfuthark.toolchain.artifact import Build, open_build, why_unusable
from pyfuthark.toolchain.cache import digest, is_intact
from pyfuthark.toolchain.compilers import c_compiler
from pyfuthark.toolchain.origin import Origin

RECORD = "pyfuthark.json"
VERSION = 1

_ORIGIN_FIELDS = ("name", "sources", "futhark_version", "safe", "fast_math")


def portable_levels() -> list[str]:
    return [cpu.BASELINE, cpu.V3] if cpu.is_linux_x86_64() else [cpu.GENERIC]


def portable_compiler() -> c_compiler.CCompiler | None:
    """zig, where it can build for every x86-64 Linux with a glibc that is not too old."""
    return c_compiler.find_zig() if cpu.is_linux_x86_64() and c_compiler.uses_glibc() else None


def write_folder(
    program: Path,
    folder: Path,
    levels: Sequence[str],
    *,
    safe: bool = False,
    fast_math: bool = False,
) -> None:
    """An earlier build in `folder` works until this one is whole. Other files there stay."""
    from pyfuthark.toolchain.building import build
    from pyfuthark.toolchain.stub import package_files

    _require_ours_or_empty(folder)
    compiler = portable_compiler()

    def build_for(level: str) -> Build:
        options = {"safe": safe, "fast_math": fast_math}
        return build(program, level=level, c_compiler=compiler, announce=True, **options)

    with ThreadPoolExecutor(cpu.usable_cores()) as pool:  # Futhark uses one core
        builds = list(pool.map(build_for, levels))
    # A process that loaded the last build would get it again from a library of the same path.
    places = {built.cpu_level: f"{built.cpu_level}-{built.directory.name[:12]}" for built in builds}
    origin = {field: getattr(builds[0], field) for field in _ORIGIN_FIELDS}
    record = {"version": VERSION, "pyfuthark": __version__, "builds": places, "origin": origin}
    manifest = json.loads((builds[0].directory / artifact.MANIFEST).read_bytes())
    texts = package_files(program.name, manifest)
    texts[RECORD] = json.dumps({**record, "checksum": digest(origin)}, indent=1)

    with written_together(folder, list(texts)) as drafts, ExitStack() as undoing:
        for built in builds:
            place = folder / places[built.cpu_level]
            if not place.exists():
                undoing.callback(shutil.rmtree, place, ignore_errors=True)
            _copy_whole(built.directory, place)
        for name, text in texts.items():
            drafts[name].write_text(text, "utf-8")
        undoing.pop_all()
    for facts in folder.glob(f"*/{artifact.FACTS}"):
        if facts.parent.name not in places.values() and is_intact(facts.parent):
            shutil.rmtree(facts.parent)


def _require_ours_or_empty(folder: Path) -> None:
    if folder.exists() and not (folder / RECORD).exists() and any(folder.iterdir()):
        raise FileExistsError(
            f"{folder} holds files that `pyfuthark build` did not write: name a new folder"
        )


def _copy_whole(source: Path, place: Path) -> None:
    """Never over a library's own bytes, which a running process may have mapped."""
    with tempfile.TemporaryDirectory(dir=place.parent, prefix=".draft-") as scratch:
        draft = shutil.copytree(source, Path(scratch, "new"))
        if place.exists():
            place.rename(Path(scratch, "old"))
        draft.rename(place)


def open_folder(
    folder: Path, *, safe: bool = False, fast_math: bool = False, compiling: bool = True
) -> Build:
    """The folder's fastest build that this CPU runs, or else one made from its sources."""
    record = _read_record(folder)
    built_as = record["origin"]
    wanted = {"safe": safe or built_as["safe"], "fast_math": fast_math or built_as["fast_math"]}
    levels = [level for level in cpu.allowed_levels() if level in record["builds"]]
    obstacle: str | None
    if missing := [option for option in wanted if wanted[option] != built_as[option]]:
        obstacle = f"was built without --{missing[0].replace('_', '-')}"
    elif not levels:
        obstacle = f"has no build for {cpu.cpu_level()}"
    else:
        directory = folder.absolute() / record["builds"][levels[0]]
        if not (obstacle := why_unusable(directory)):
            return open_build(directory)
    why = f"{folder}, from pyfuthark {record['pyfuthark']}, {obstacle}"
    if not compiling:
        raise ToolchainError(why)
    rebuilt = Origin(**{**built_as, **wanted}).rebuilt(why)
    if not missing:
        notice(f"{why}, so its sources were compiled instead. `pyfuthark build` renews it")
    return rebuilt


def _read_record(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise FileNotFoundError(
            f"{folder} is a directory that `pyfuthark build` did not write: it has no {RECORD}"
        )
    try:
        record: dict[str, Any] = json.loads((folder / RECORD).read_bytes())
        if record["version"] > VERSION:
            maker = f"pyfuthark {record['pyfuthark']}"
            problem = f"is from {maker}, whose format this release does not know"
        elif digest(record["origin"]) == record["checksum"] and record["builds"].keys():
            return record
        else:
            problem = "is damaged"
    except (AttributeError, KeyError, TypeError, ValueError):
        problem = "is damaged"
    raise ValueError(f"{folder / RECORD} {problem}: it must be rebuilt with `pyfuthark build`")


def build_for_pickle(origin: Origin) -> Build:
    """A pickle's program: where it was built, if that is still here, and else from its sources."""
    directory = Path(origin.directory)
    for place in [directory, *_builds_beside(directory)]:
        if not why_unusable(place) and origin.made(built := open_build(place)):
            return built
    return origin.rebuilt(f"the build of {origin.name} that a pickle names is not here")


def _builds_beside(directory: Path) -> list[Path]:
    """Another machine of a cluster may have the same folder, and another CPU."""
    return sorted(directory.parent.iterdir()) if (directory.parent / RECORD).is_file() else []
