"""Finding the Futhark compiler, and running it."""

import functools
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pyfuthark.errors import CompileError, ToolchainError, notice
from pyfuthark.toolchain.cache import cache_directory, make_once
from pyfuthark.toolchain.compilers import commands
from pyfuthark.toolchain.compilers.fetching import fetch_futhark
from pyfuthark.toolchain.compilers.versions import caveat


@dataclass(frozen=True)
class Futhark:
    path: Path
    version: str

    def imports(self, program: Path) -> list[str]:
        """Every file that `program` is made of, itself included, relative to its directory."""
        return sorted(set(self._run_on(program, "imports").splitlines()))

    def compile(self, program: Path, stem: Path, *, safe: bool = False) -> None:
        """Write `stem`.c, .h and .json. If `safe`, even code under #[unsafe] is checked."""
        checks = ["--safe"] if safe else []
        self._run_on(program, "multicore", "--library", "-w", "-o", str(stem), *checks)

    def compile_sequential(self, program: Path, stem: Path) -> None:
        """Write `stem`.c, a server from `futhark c`, and leave the building of it to the caller."""
        self._run_on(program, "c", "--server", "-w", "-o", str(stem), CC="true")

    def _run_on(self, program: Path, *arguments: str, **environment: str) -> str:
        # From the program's directory, so that locations name no path of this machine.
        # After `--`, a name that starts with a dash is no option.
        command = [str(self.path), *arguments, "--", program.name]
        done = commands.run(command, cwd=program.parent, env=environment)
        if done.returncode == 0:
            return done.stdout
        if done.returncode > 0 and done.stderr.strip():
            raise CompileError(done.stderr.strip())
        raise ToolchainError(commands.describe_failure(done))


def find_futhark() -> Futhark:
    """The compiler in $FUTHARK, on PATH or in our cache, fetched into the cache if need be."""
    futhark = _identify(futhark_path())
    _give_notice_once(futhark.version)
    return futhark


def futhark_path() -> Path:
    """Where `find_futhark` finds it, for work that does not depend on its version."""
    return _installed() or make_once(_cached(), fetch_futhark) / "futhark"


def installed_futhark() -> Futhark | None:
    """As `find_futhark`, but None rather than a download."""
    return _identify(path) if (path := _installed()) else None


def _installed() -> Path | None:
    if chosen := os.environ.get("FUTHARK"):
        if (found := shutil.which(chosen)) is None:
            raise ToolchainError(f"FUTHARK is {chosen!r}, which is not a program that can be run")
    else:
        found = shutil.which("futhark") or shutil.which(_cached() / "futhark")
    return Path(found).absolute() if found else None


@functools.cache
def _give_notice_once(version: str) -> None:
    if text := caveat(version):
        notice(text)


def _cached() -> Path:
    return cache_directory() / "futhark"


def _identify(path: Path) -> Futhark:
    answer = commands.output_of([path, "--version"], commands.VERSION_TIMEOUT_S)
    version = re.match(r"Futhark (\d+\.\d+\.\d+)", answer)
    if version is None:
        raise ToolchainError(f"{path} is not a Futhark compiler: --version gave {answer[:80]!r}")
    return Futhark(path, version[1])
