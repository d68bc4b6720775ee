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
from pyfuthark.files import StrPath, written_whole
from pyfuthark.toolchain import artifact, commands, sites, splice
from pyfuthark.toolchain.artifact import Build, open_build
from pyfuthark.toolchain.c_compiler import CCompiler, find_c_compiler
from pyfuthark.toolchain.cache import cache_directory, make_once
from pyfuthark.toolchain.cpu import cpu_level
from pyfuthark.toolchain.futhark import Futhark, find_futhark


def build(
    path: StrPath,
    *,
    level: str | None = None,
    c_compiler: CCompiler | None = None,
    announce: bool = False,
) -> Build:
    """The library for the program at `path`, from the cache if nothing in it has changed."""
    program = Path(path).absolute()
    if not program.is_file():
        raise FileNotFoundError(f"there is no Futhark program at {path}")
    if program.suffix != ".fut":
        raise ValueError(f"{path} is not a Futhark program: its name does not end in .fut")
    recipe = _Recipe(program, find_futhark(), c_compiler or find_c_compiler(), level or cpu_level())

    # Listing the imports takes longer than all the rest of a warm load, so try the last list.
    # A hit is sound: changing the list takes an edit to a file that is on it.
    memo = cache_directory() / "imports" / _digest(str(program))
    with contextlib.suppress(OSError, ValueError):
        return open_build(recipe.entry(recipe.read(json.loads(memo.read_bytes()))))

    sources = recipe.read(recipe.futhark.imports(program))

    def fill(directory: Path) -> None:
        if announce:
            commands.announce(f"compiling {program.name} for {recipe.level}; this happens once")
        recipe.compile(sources, directory)

    entry = make_once(recipe.entry(sources), fill)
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
        ours = [*sorted(splice.HEADERS.glob("*.h")), Path(splice.__file__), Path(sites.__file__)]
        key = _digest(
            self.facts(sources),
            [file.read_text("utf-8") for file in ours],
            [sys.platform, platform.machine(), *self.c_compiler.command[1:]],
        )
        return cache_directory() / "builds" / key

    def compile(self, sources: dict[str, str], directory: Path) -> None:
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            c_file = Path(scratch, "program.c")
            self.futhark.compile(self.program, c_file.with_suffix(""))
            if self.read(list(sources)) != sources:
                raise CompileError(f"{self.program.name} changed while it was compiled: try again")
            spliced = splice.splice(c_file.read_text("utf-8"), self.futhark.version)
            instrumented, found = sites.instrument(spliced)
            c_file.write_text(instrumented, "utf-8")
            flags = self.c_compiler.flags(self.level)
            self.c_compiler.compile(c_file, directory / artifact.LIBRARY, flags, splice.HEADERS)
            shutil.move(c_file.with_suffix(".h"), directory / artifact.HEADER)
            shutil.move(c_file.with_suffix(".json"), directory / artifact.MANIFEST)
        (directory / artifact.FACTS).write_text(json.dumps({**self.facts(sources), "sites": found}))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
