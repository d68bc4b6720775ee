"""Finding the Futhark compiler, and running it."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pyfuthark.errors import CompileError, ToolchainError
from pyfuthark.toolchain import commands
from pyfuthark.toolchain.cache import cache_directory, make_once
from pyfuthark.toolchain.fetching import fetch_futhark


@dataclass(frozen=True)
class Futhark:
    path: Path
    version: str

    def imports(self, program: Path) -> list[str]:
        """Every file that `program` is made of, itself included, relative to its directory."""
        return sorted(set(self._run_on(program, "imports").splitlines()))

    def compile(self, program: Path, stem: Path) -> None:
        """Write `stem`.c, .h and .json."""
        self._run_on(program, "multicore", "--library", "-w", "-o", str(stem))

    def _run_on(self, program: Path, *arguments: str) -> str:
        # From the program's directory, so that locations name no path of this machine.
        # After `--`, a name that starts with a dash is no option.
        done = commands.run([self.path, *arguments, "--", program.name], cwd=program.parent)
        if done.returncode == 0:
            return done.stdout
        if done.returncode > 0 and done.stderr.strip():
            raise CompileError(done.stderr.strip())
        raise ToolchainError(commands.describe_failure(done))


def find_futhark() -> Futhark:
    """The compiler in $FUTHARK, on PATH or in our cache, fetched into the cache if need be."""
    return installed_futhark() or _identify(make_once(_cached(), fetch_futhark) / "futhark")


def installed_futhark() -> Futhark | None:
    """As `find_futhark`, but None rather than a download."""
    if chosen := os.environ.get("FUTHARK"):
        if (found := shutil.which(chosen)) is None:
            raise ToolchainError(f"FUTHARK is {chosen!r}, which is not a program that can be run")
    else:
        found = shutil.which("futhark") or shutil.which(_cached() / "futhark")
    return _identify(Path(found).absolute()) if found else None


def _cached() -> Path:
    return cache_directory() / "futhark"


def _identify(path: Path) -> Futhark:
    answer = commands.output_of([path, "--version"], commands.VERSION_TIMEOUT_S)
    version = re.match(r"Futhark (\d+\.\d+\.\d+)", answer)
    if version is None:
        raise ToolchainError(f"{path} is not a Futhark compiler: --version gave {answer[:80]!r}")
    return Futhark(path, version[1])
