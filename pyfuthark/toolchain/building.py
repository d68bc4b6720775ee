"""The road that every program takes: compile, splice, build a shared library, cache it."""

import contextlib
import functools
import gzip
import json
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from pyfuthark.errors import CompileError, ToolchainError, notice
from pyfuthark.support.files import StrPath, written_whole
from pyfuthark.toolchain import artifact
from pyfuthark.toolchain.artifact import Build, open_build, this_maker
from pyfuthark.toolchain.cache import cache_directory, digest, is_intact, make_once, seal
from pyfuthark.toolchain.compilers import commands
from pyfuthark.toolchain.compilers.c_compiler import CCompiler, find_c_compiler
from pyfuthark.toolchain.compilers.choosing import find_futhark, futhark_of_version, stand_in_for
from pyfuthark.toolchain.compilers.futhark import Futhark
from pyfuthark.toolchain.compilers.versions import caveat
from pyfuthark.toolchain.cpu import cpu_level
from pyfuthark.toolchain.faults import refuse_known_faults
from pyfuthark.toolchain.interface import completed_manifest, header_with_layouts
from pyfuthark.toolchain.runtime import chains, splice
from pyfuthark.toolchain.runtime.instrumenting import instrumented
from pyfuthark.toolchain.runtime.tuning.reductions import IN_ORDER, reorders
from pyfuthark.toolchain.sources import with_line_quoted, write_sources

_GENERATED = "generated.json.gz"

_notice_once = functools.cache(notice)


def build(
    path: StrPath,
    *,
    level: str | None = None,
    c_compiler: CCompiler | None = None,
    announce: bool = False,
    safe: bool = False,
    fast_math: bool = False,
) -> Build:
    """The library for the program at `path`, from the cache if nothing in it has changed.

    With `safe`, the compiler ignores `#[unsafe]`. With `fast_math`, any multiplication and
    addition may be fused.
    """
    program = Path(path).absolute()
    if not program.is_file():
        raise FileNotFoundError(f"there is no Futhark program at {path}")
    if program.suffix != ".fut":
        raise ValueError(f"{path} is not a Futhark program: its name does not end in .fut")
    c_compiler = c_compiler or find_c_compiler()  # first: a fetched Futhark's trial needs it
    recipe = _Recipe(program, find_futhark(), c_compiler, level or cpu_level(), safe, fast_math)
    return _follow(recipe, announce)


def build_from_sources(
    name: str, sources: dict[str, str], futhark_version: str | None, safe: bool, fast_math: bool
) -> Build:
    """As `build`, for the `Build.sources` of a program. That version is used if it is here."""
    compiler = find_c_compiler()
    futhark = (
        futhark_of_version(futhark_version, or_any=True) if futhark_version else find_futhark()
    )
    recipe = _Recipe(Path(name), futhark, compiler, cpu_level(), safe, fast_math, sources)
    try:
        return _follow(recipe, announce=False)
    except CompileError as error:
        raise CompileError(with_line_quoted(str(error), name, sources)) from None


def build_in_order(built: Build) -> Build:
    """The same program, with every sum and product in plain Futhark's order."""
    futhark = futhark_of_version(built.futhark_version)
    options = built.cpu_level, built.safe, built.fast_math, built.sources
    recipe = _Recipe(Path(built.name), futhark, find_c_compiler(), *options, in_order=True)
    return recipe.build(announce=False)


def _follow(recipe: "_Recipe", announce: bool) -> Build:
    program, futhark = recipe.program, recipe.futhark
    try:
        built = recipe.build(announce)
    except ToolchainError as failure:
        built = _with_stand_in(recipe, failure, announce)
    if built.futhark_version != futhark.version:
        _notice_once(
            f"pyfuthark cannot build {program.name} with Futhark {futhark.version}, which it is "
            f"untested with, so it uses {built.futhark_version}"
        )
    elif untested := caveat(futhark.version):
        _notice_once(untested)
    return built


def _with_stand_in(recipe: "_Recipe", failure: ToolchainError, announce: bool) -> Build:
    """The build of a tested compiler, which from now on is also the untested one's."""
    if (tested := stand_in_for(recipe.futhark)) is None:
        raise failure
    try:
        built = replace(recipe, futhark=tested).build(announce)
    except CompileError as rejection:
        raise ToolchainError(f"{failure}\nFuthark {tested.version} says:\n{rejection}") from None
    with contextlib.suppress(FileExistsError):
        recipe.entry(built.sources).symlink_to(built.directory.name)
    return built


@dataclass(frozen=True)
class _Recipe:
    program: Path
    futhark: Futhark
    c_compiler: CCompiler
    level: str
    safe: bool
    fast_math: bool
    texts: dict[str, str] | None = None  # its sources, if they are in no files
    in_order: bool = False

    def build(self, announce: bool) -> Build:
        if self.texts is not None:
            fill_from_texts = functools.partial(self._compile_texts, self.texts)
            return open_build(make_once(self.entry(self.texts), fill_from_texts, is_intact))

        # Listing the imports takes longer than all the rest of a warm load, so try the last list.
        # A hit is sound: changing the list takes an edit to a file that is on it.
        memo = cache_directory() / "imports" / digest(str(self.program))
        with contextlib.suppress(OSError, ValueError):
            if is_intact(entry := self.entry(self._read(json.loads(memo.read_bytes())))):
                return open_build(entry)

        sources = self._read(self.futhark.imports(self.program))

        def fill(directory: Path) -> None:
            if announce:
                name = self.program.name
                commands.announce(f"compiling {name} for {self.level}; this happens once")
            self._compile(sources, directory)

        entry = make_once(self.entry(sources), fill, is_intact)
        memo.parent.mkdir(exist_ok=True)
        with written_whole(memo) as draft:
            draft.write_text(json.dumps(list(sources)))
        return open_build(entry)

    def entry(self, sources: dict[str, str]) -> Path:
        """The cache entry, named by all that goes into it.

        `futhark hash` will not do: it ignores moved lines, which would leave locations stale.
        """
        key = digest(self._facts(sources), self.futhark.identity, self.c_compiler.command[1:])
        return cache_directory() / "builds" / key

    @property
    def _flags(self) -> list[str]:
        flags = self.c_compiler.flags(self.level, fast_math=self.fast_math)
        return flags + [IN_ORDER] * self.in_order

    def _read(self, names: list[str]) -> dict[str, str]:
        return {name: (self.program.parent / name).read_text("utf-8") for name in names}

    def _facts(self, sources: dict[str, str]) -> dict[str, object]:
        return {
            "name": self.program.name,
            "sources": sources,
            "futhark_version": self.futhark.version,
            "c_compiler": self.c_compiler.version,
            "flags": self._flags,
            "cpu_level": self.level,
            "safe": self.safe,
            "fast_math": self.fast_math,
            "maker": this_maker(),
        }

    def _compile_texts(self, sources: dict[str, str], directory: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            program = write_sources(self.program.name, sources, Path(scratch))
            replace(self, program=program)._compile(sources, directory)

    def _compile(self, sources: dict[str, str], directory: Path) -> None:
        from pyfuthark.toolchain.line_table import line_table  # slow to import

        try:
            generated, header, manifest, dump = self._shared(self._generate, sources)
        except CompileError as error:
            if "Internal compiler error" in str(error):  # perhaps from a known fault
                self._inspect(sources)
            raise
        library = directory / artifact.LIBRARY
        with ThreadPoolExecutor(1) as beside, tempfile.TemporaryDirectory(dir=directory) as scratch:
            inspection = beside.submit(self._shared, self._inspect, sources)
            try:
                ours = instrumented(generated, dump, self.futhark.version, sources)
                c_file = Path(scratch, "program.c")
                c_file.write_text(ours.c_source, "utf-8")
                remarks = self.c_compiler.compile(c_file, library, self._flags, splice.HEADERS)
            finally:  # a known fault says more than the C that it spoilt
                [typed] = inspection.result()
        (directory / artifact.HEADER).write_text(header_with_layouts(header, generated), "utf-8")
        (directory / artifact.MANIFEST).write_text(completed_manifest(manifest, generated, typed))
        facts = {**self._facts(sources), "sites": ours.sites, "reorders": reorders(ours.c_source)}
        (directory / artifact.FACTS).write_text(json.dumps(facts))
        lines, stacks = line_table(library, ours.marks)
        (directory / artifact.LINES).write_bytes(lines)
        named = {"stacks": stacks, "origins": ours.origins, "has_chains": ours.has_chains}
        named["slow_loops"] = ours.slow_loops(remarks)
        (directory / artifact.STACKS).write_text(json.dumps(named))
        seal(directory)

    def _shared(
        self, step: Callable[[dict[str, str]], list[str]], sources: dict[str, str]
    ) -> list[str]:
        """Futhark takes most of a build's time, so builds for other CPUs and flags share it."""
        name = self.program.name

        def fill(directory: Path) -> None:
            texts = step(sources)
            if self.texts is None and self._read(list(sources)) != sources:
                raise CompileError(f"{name!r} changed while it was compiled: try again")
            (directory / _GENERATED).write_bytes(gzip.compress(json.dumps(texts).encode(), 1))
            seal(directory)

        key = digest(step.__name__, name, sources, self.futhark.identity, self.safe, this_maker())
        entry = make_once(cache_directory() / "generated" / key, fill, is_intact)
        return list(json.loads(gzip.decompress((entry / _GENERATED).read_bytes())))

    def _generate(self, _sources: dict[str, str]) -> list[str]:
        """The C, its header and manifest, and the same code with its chains of calls."""
        with ThreadPoolExecutor(1) as beside, tempfile.TemporaryDirectory() as scratch:
            dump = beside.submit(self._dump, *["--safe"] * self.safe, *chains.PASSES)
            self.futhark.compile(self.program, stem := Path(scratch, "program"), safe=self.safe)
            texts = [stem.with_suffix(end).read_text("utf-8") for end in (".c", ".h", ".json")]
        return [*texts, dump.result()]

    def _inspect(self, sources: dict[str, str]) -> list[str]:
        """The program with its types, unless it meets a known fault."""
        refuse_known_faults(self.futhark, self.program, sources)
        return [self._dump("--type-check")]

    def _dump(self, *passes: str) -> str:
        try:
            return self.futhark.dump(self.program, *passes)
        except (CompileError, ToolchainError):  # stacks are then short, and sizes not shown
            return ""
