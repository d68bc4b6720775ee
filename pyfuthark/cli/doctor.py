"""`pyfuthark doctor`: what this machine has, and what to do about what it lacks."""

import os
from collections.abc import Callable

import click

from pyfuthark.errors import ToolchainError

_NAME_WIDTH = 12


@click.command("doctor")
def command() -> None:
    """Check the compilers, the CPU, the usable cores and the cache.

    Exits with 1 if something is wrong. It fetches and builds nothing.
    """
    checks: dict[str, Callable[[], str]] = {
        "PCA library": _pca_library,
        "Futhark": _futhark,
        "C compiler": _c_compiler,
        "CPU": _cpu,
        "Cores": _cores,
        "Cache": _cache,
    }
    healthy = True
    for name, check in checks.items():
        try:
            finding = check()
        except ToolchainError as error:
            finding, healthy = f"PROBLEM: {error}", False
        click.echo(f"{name:<{_NAME_WIDTH}} {finding}")
    if not healthy:
        raise click.exceptions.Exit(1)


def _pca_library() -> str:
    from pyfuthark.toolchain.shipped import prebuilt

    if built := prebuilt("pca"):
        return f"prebuilt for {built.cpu_level}; only your own programs need the compilers below"
    return "not prebuilt: it is compiled on first use, or by `python build.py`"


def _futhark() -> str:
    from pyfuthark.toolchain.compilers.fetching import HOW_TO_INSTALL, routes
    from pyfuthark.toolchain.compilers.futhark import installed_futhark
    from pyfuthark.toolchain.compilers.versions import caveat
    from pyfuthark.toolchain.runtime.rewriting import is_before

    futhark = installed_futhark()
    if futhark is None:
        if origins := list(routes()):
            return f"none yet: it will be fetched into the cache from {origins[0]} when needed"
        raise ToolchainError(f"there is none. {HOW_TO_INSTALL}")
    found = f"{futhark.version} at {futhark.path}"
    if is_before(futhark.version, "0.25.32"):
        found += "; for source locations in profiles, use 0.25.32 or later"
    if untested := caveat(futhark.version):
        found += f"\n{'':<{_NAME_WIDTH}} {untested}"
    return found


def _c_compiler() -> str:
    from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler

    version = find_c_compiler().version
    if "clang" in version:
        return version
    return f"{version}; clang vectorises far better: install it, or the 'toolchain' extra"


def _cpu() -> str:
    from pyfuthark.toolchain import cpu

    return {
        cpu.V3: f"{cpu.V3}, with AVX2 and FMA",
        cpu.BASELINE: f"baseline {cpu.BASELINE}: without AVX2 and FMA, products run slower",
        cpu.GENERIC: "libraries are built at the C compiler's defaults",
    }[cpu.cpu_level()]


def _cores() -> str:
    from pyfuthark.toolchain.cpu import usable_cores

    usable, present = usable_cores(), os.cpu_count()
    limit = "" if usable == present else "; CPU affinity or a container's quota withholds the rest"
    return f"{usable} usable of {present}{limit}"


def _cache() -> str:
    from pyfuthark.toolchain.cache import cache_directory

    cache = cache_directory()
    nearest = next(path for path in [cache, *cache.parents] if os.access(path, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ToolchainError(f"{cache} is not writable: set PYFUTHARK_CACHE to a directory that is")
    size = sum(path.lstat().st_size for path in cache.rglob("*"))
    return f"{cache}, {size / 1e6:.0f} MB; it is safe to delete"
