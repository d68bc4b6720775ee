"""Builds pyfuthark's Futhark programs.

`python build.py` builds them into the cache. As the wheel's build hook, this file puts them in
the package, so that an installed pyfuthark needs no compiler for the PCA.
"""

import os
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent
sys.path.insert(0, str(ROOT))  # the hook runs before pyfuthark is installed

from pyfuthark.errors import CompileError, ToolchainError  # noqa: E402
from pyfuthark.toolchain import cpu, shipped  # noqa: E402
from pyfuthark.toolchain.artifact import Build  # noqa: E402
from pyfuthark.toolchain.building import build  # noqa: E402
from pyfuthark.toolchain.compilers import c_compiler  # noqa: E402


def build_all(
    wanted: Sequence[tuple[str, str]], compiler: c_compiler.CCompiler | None = None
) -> Iterator[Build]:
    """Each program for its CPU level, in order. Futhark uses one core, so several run at once."""

    def build_one(job: tuple[str, str]) -> Build:
        name, level = job
        return build(ROOT / shipped.PROGRAMS[name], level=level, c_compiler=compiler, announce=True)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(build_one, wanted)


def main() -> None:
    names = sys.argv[1:] or list(shipped.PROGRAMS)
    if not set(names) <= set(shipped.PROGRAMS):
        sys.exit(f"usage: python build.py [{' | '.join(shipped.PROGRAMS)}]...")
    try:
        for built in build_all(list(product(names, [cpu.cpu_level()]))):
            print(f"{built.name}: {built.directory}")
    except (CompileError, ToolchainError) as error:
        sys.exit(f"error: {error}")


def portable_compiler() -> c_compiler.CCompiler | None:
    """zig, where it can build for every x86-64 Linux with a glibc that is not too old."""
    return c_compiler.find_zig() if cpu.is_linux_x86_64() and c_compiler.uses_glibc() else None


def wheel_tag() -> str:
    if portable_compiler():
        return f"py3-none-manylinux_{c_compiler.OLDEST_GLIBC.replace('.', '_')}_x86_64"
    return f"py3-none-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"


def wheel_files() -> Iterator[tuple[Path, str]]:
    """Each file or directory to add to the wheel, and its place in the package."""
    for source in [ROOT / "pca.fut", *ROOT.glob("fut/**/*.fut")]:
        if not source.stem.endswith("_tests"):
            yield source, f"{shipped.SOURCES}/{source.relative_to(ROOT)}"
    levels = [cpu.BASELINE, cpu.V3] if cpu.is_linux_x86_64() else [cpu.GENERIC]
    wanted = list(product(shipped.PROGRAMS, levels))
    for (name, level), built in zip(wanted, build_all(wanted, portable_compiler()), strict=True):
        for file in built.directory.iterdir():
            yield file, f"{shipped.PREBUILT}/{name}/{level}/{file.name}"


def get_build_hook() -> type:
    """Hatchling calls this. `python build.py` does not need hatchling installed."""
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class PrebuildHook(BuildHookInterface[Any]):
        def initialize(self, version: str, build_data: dict[str, Any]) -> None:
            if version == "editable":  # a copy would go stale; a checkout builds on first use
                return
            for path, place in wheel_files():
                build_data["force_include"][str(path)] = f"pyfuthark/{place}"
            build_data["pure_python"] = False
            build_data["tag"] = wheel_tag()

    return PrebuildHook


if __name__ == "__main__":
    main()
