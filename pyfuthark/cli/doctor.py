"""`pyfuthark doctor`: what this machine has, and what to do about what it lacks."""

import os
from collections.abc import Callable

import click

from pyfuthark.cli.terminal import say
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
        say(f"{name:<{_NAME_WIDTH}} {finding}")
    if not healthy:
        raise click.exceptions.Exit(1)


def _pca_library() -> str:
    from pyfuthark.toolchain.folders import open_folder
    from pyfuthark.toolchain.shipped import prebuilt

    if folder := prebuilt("pca"):
        built = open_folder(folder, compiling=False)
        return f"prebuilt for {built.cpu_level}; only your own programs need the compilers below"
    return "not prebuilt: it is compiled on first use, or by `python build.py`"


def _futhark() -> str:
    from pyfuthark.toolchain.compilers import debian, fetching
    from pyfuthark.toolchain.compilers.choosing import has_known_faults, installed_futhark
    from pyfuthark.toolchain.compilers.versions import BEST, caveat, is_before
    from pyfuthark.toolchain.faults import faults_of, unrecognised_faults_of

    futhark, url = installed_futhark(), fetching.release_url()
    if futhark is None:
        if origin := url or (debian.is_debian() and "Debian"):
            return f"none yet: it will be fetched into the cache from {origin} when needed"
        raise ToolchainError(f"there is none. {fetching.HOW_TO_INSTALL}")
    lines = [f"{futhark.version} at {futhark.path}", caveat(futhark.version)]
    lines += [f"refused at load: {fault.what}" for fault in faults_of(futhark.version)]
    lines += [f"WRONG IN SILENCE: {what}" for what in unrecognised_faults_of(futhark.version)]
    if is_before(futhark.version, "0.25.32"):
        lines.append("it gives no source locations for profiles")
    if has_known_faults(futhark):
        if os.environ.get("FUTHARK"):
            lines.append(f"FUTHARK chooses it. {BEST} has far fewer faults: name that, or unset it")
        elif url and not fetching.recent_failure(url):
            lines.append(f"{BEST} has far fewer faults, and will be fetched from {url} when needed")
        else:
            lines += [url and fetching.recent_failure(url), fetching.HOW_TO_INSTALL]
    return f"\n{'':<{_NAME_WIDTH}} ".join(filter(None, lines))


def _c_compiler() -> str:
    from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler

    version = find_c_compiler().version
    if "clang" in version:
        return version
    return f"{version}; clang vectorises far better: install it, or the 'toolchain' extra"


def _cpu() -> str:
    from pyfuthark.toolchain import cpu

    return {
        cpu.V4: f"{cpu.V3}, with AVX2 and FMA, and for the PCA {cpu.V4}, with AVX-512",
        cpu.V3: f"{cpu.V3}, with AVX2 and FMA",
        cpu.BASELINE: f"baseline {cpu.BASELINE}: without AVX2 and FMA, products run slower",
        cpu.GENERIC: "libraries are built at the C compiler's defaults",
    }[cpu.shipped_level()]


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
