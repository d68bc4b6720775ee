"""Finding a C compiler, and the flags that every library is built with."""

import importlib.util
import os
import platform
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.support.files import StrPath
from pyfuthark.toolchain import cpu
from pyfuthark.toolchain.cache import cache_directory
from pyfuthark.toolchain.compilers import commands

OLDEST_GLIBC = "2.28"

_FLAGS = ("-std=gnu11", "-O3", "-fno-math-errno", "-fPIC", "-pthread")
_FUTHARKS_FLAGS = ("-O3", "-std=c99")

_REMARKS = (
    "-Rpass=loop-vectorize",
    "-Rpass-analysis=loop-vectorize",
    "-Rpass-missed=loop-vectorize",
)
# A file that only a #line directive names does not exist, so clang gives it in a note.
_REMARK = re.compile(
    r": remark: (.*) \[-Rpass.*\n(?: .*\n)*.*: note: .* source location for (.+):\d+:\d+"
)

# Line tables, for the sampler and for `perf`. They change no instruction, and are never loaded.
_LINE_TABLES = "-g1" if sys.platform == "linux" else "-g0"


@dataclass(frozen=True)
class CCompiler:
    command: tuple[str, ...]
    version: str
    is_zig: bool = False

    def flags(self, level: str, *, fast_math: bool = False) -> list[str]:
        extra = shlex.split(os.environ.get("PYFUTHARK_CFLAGS", ""))
        # Left alone, C compilers fuse a multiplication with an addition wherever the CPU can.
        fusing = f"-ffp-contract={'fast' if fast_math else 'off'}"
        # zig turns -O3 into -O2, which leaves short loops rolled and so their callers scalar.
        insisting = ["-Xclang", "-O3"] if self.is_zig else []
        if "clang" in self.version and level != cpu.GENERIC:
            # It would turn selects back into branches, which a search or a sort mispredicts.
            insisting += ["-mllvm", "-x86-cmov-converter=false"]
        return [*_FLAGS, *insisting, fusing, _LINE_TABLES, *self._target(level), *extra]

    def compile(
        self, source: Path, library: Path, flags: list[str], include: Path
    ) -> list[tuple[str, str]]:
        """Returns what clang said about vectorising each loop: a file's name, and its words."""
        remarks = _REMARKS if "clang" in self.version else ()
        # The line tables name no path of this machine.
        places = [f"-fdebug-prefix-map={path}=." for path in (source.parent.resolve(), include)]
        files = ["-I", str(include), source.name, "-o", str(library)]
        done = commands.run(
            [*self.command, *flags, *remarks, *places, "-shared", *files, "-lm"],
            cwd=source.parent,
            env=zig_caches(source.parent / "zig"),
        )
        if done.returncode != 0 or not library.exists():
            failure = commands.describe_failure(done)
            raise ToolchainError(f"the C compiler ({self.version}) built no library: {failure}")
        return [(file, words) for words, file in _REMARK.findall(done.stderr)]

    def _target(self, level: str) -> list[str]:
        if level == cpu.GENERIC:
            return []
        # Left alone, C compilers use only half of each AVX-512 register.
        width = ["-mprefer-vector-width=512"] if level == cpu.V4 else []
        if not self.is_zig:
            return [f"-march={level}", *width]
        libc = ["-target", f"x86_64-linux-gnu.{OLDEST_GLIBC}"] if uses_glibc() else []
        # Vector gathers and scatters are slower than the plain loads and stores that they replace.
        tuning = "+prefer_no_gather+prefer_no_scatter" if level == cpu.V4 else ""
        return [*libc, f"-mcpu={level.replace('-', '_')}{tuning}", *width]


def find_c_compiler() -> CCompiler:
    """$CC, else the clang in the ziglang package, else `clang` or `cc` on PATH."""
    if chosen := shlex.split(os.environ.get("CC", "")):
        if (program := shutil.which(chosen[0])) is None:
            raise ToolchainError(f"CC is {chosen[0]!r}, which is not a program that can be run")
        return _identify(str(Path(program).absolute()), *chosen[1:])
    if zig := find_zig():
        return zig
    if program := shutil.which("clang") or shutil.which("cc"):
        return _identify(program)
    raise ToolchainError(
        "there is no C compiler: install clang, or pyfuthark's 'toolchain' extra "
        '(pip install ".[toolchain]" in a clone of pyfuthark)'
    )


def plain_command() -> list[str]:
    """How Futhark itself compiles its C. With no `cc`, the nearest that our compiler comes."""
    chosen = shlex.split(os.environ.get("CC") or "cc")
    if shutil.which(chosen[0]):
        return [*chosen, *_FUTHARKS_FLAGS]
    return [*find_c_compiler().command, *_FUTHARKS_FLAGS, "-ffp-contract=off"]


def zig_caches(scratch: StrPath) -> dict[str, str]:
    return {
        "ZIG_GLOBAL_CACHE_DIR": str(cache_directory() / "zig"),
        "ZIG_LOCAL_CACHE_DIR": str(scratch),
    }


def find_zig() -> CCompiler | None:
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        return None
    zig = str(Path(package.origin).with_name("zig"))
    version = commands.output_of([zig, "version"], commands.VERSION_TIMEOUT_S).strip()
    return CCompiler((zig, "cc"), f"clang from zig {version}", is_zig=True)


def uses_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def _identify(*command: str) -> CCompiler:
    answer = commands.output_of([*command, "--version"], commands.VERSION_TIMEOUT_S)
    return CCompiler(command, answer.partition("\n")[0] or command[0])
