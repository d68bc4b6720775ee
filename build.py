"""Builds pyfuthark's Futhark programs.

`python build.py` builds them into the cache. As the wheel's build hook, this file puts them in
the package, as `pyfuthark build` would, so that an installed pyfuthark needs no compiler.
"""

import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent
sys.path.insert(0, str(ROOT))  # the hook runs before pyfuthark is installed

from pyfuthark.errors import CompileError, ToolchainError  # noqa: E402
from pyfuthark.toolchain import cpu, folders, shipped  # noqa: E402
from pyfuthark.toolchain.compilers import c_compiler  # noqa: E402


def main() -> None:
    names = sys.argv[1:] or list(shipped.PROGRAMS)
    if not set(names) <= set(shipped.PROGRAMS):
        sys.exit(f"usage: python build.py [{' | '.join(shipped.PROGRAMS)}]...")
    try:
        with ThreadPoolExecutor(cpu.usable_cores()) as pool:  # Futhark uses one core
            for built in pool.map(shipped.shipped_build, names):
                print(f"{built.name}: {built.directory}")
    except (CompileError, ToolchainError) as error:
        sys.exit(f"error: {error}")


def wheel_tag() -> str:
    if folders.portable_compiler():
        return f"py3-none-manylinux_{c_compiler.OLDEST_GLIBC.replace('.', '_')}_x86_64"
    return f"py3-none-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"


def get_build_hook() -> type:
    """Hatchling calls this. `python build.py` does not need hatchling installed."""
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class PrebuildHook(BuildHookInterface[Any]):
        def initialize(self, version: str, build_data: dict[str, Any]) -> None:
            if version == "editable":  # a copy would go stale; a checkout builds on first use
                return
            self._scratch = tempfile.TemporaryDirectory()
            levels = folders.portable_levels() + ([cpu.V4] if cpu.is_linux_x86_64() else [])
            for name in shipped.PROGRAMS:
                folder = Path(self._scratch.name, name)
                folders.write_folder(shipped.source_path(name), folder, levels)
            build_data["force_include"][self._scratch.name] = f"pyfuthark/{shipped.PREBUILT}"
            build_data["pure_python"] = False
            build_data["tag"] = wheel_tag()

        def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
            if version != "editable":
                self._scratch.cleanup()

    return PrebuildHook


if __name__ == "__main__":
    main()
