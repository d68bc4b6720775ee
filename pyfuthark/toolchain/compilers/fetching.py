"""Fetching Futhark into the cache, with no root and no change to the system."""

import functools
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain.cache import cache_directory, digest, make_once
from pyfuthark.toolchain.compilers import commands, debian
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler
from pyfuthark.toolchain.compilers.versions import BEST
from pyfuthark.toolchain.cpu import is_linux_x86_64

RELEASES = "https://futhark-lang.org/releases"
RELEASE = f"futhark-{BEST}-linux-x86_64"

HOW_TO_INSTALL = (
    f"Install Futhark {BEST} (see https://futhark-lang.org; Homebrew and Nix have it too), "
    "and put it on PATH or name it in FUTHARK."
)

_FROM_DEBIAN = "futhark"
_RETRY_AFTER_S = 24 * 3600
_TRIAL_TIMEOUT_S = 600


def fetched_paths() -> list[Path]:
    """Where fetched compilers are kept, the best first."""
    return [cache_directory() / entry / "futhark" for entry in (RELEASE, _FROM_DEBIAN)]


def release_url() -> str | None:
    """None if there is no release for this machine, or the user wants none."""
    base = os.environ.get("PYFUTHARK_RELEASES") or RELEASES
    if base.strip().lower() == "none" or not is_linux_x86_64():
        return None
    return f"{base.rstrip('/')}/{RELEASE}.tar.xz"


def recent_failure(url: str) -> str | None:
    """Why the release could not be had from `url`, if that was within the last day."""
    with suppress(OSError):
        if abs(time.time() - _failure_note(url).stat().st_mtime) < _RETRY_AFTER_S:
            return _failure_note(url).read_text("utf-8")
    return None


def fetch_release_if_due() -> Path | None:
    """For a machine that has an older compiler to go on with."""
    url = release_url()
    if url is not None and recent_failure(url) is None:
        with suppress(ToolchainError):
            return _fetch_release(url)
    return None


def fetch_any() -> Path:
    """Try each route that this machine has, and name every failure if none works."""
    find_c_compiler()  # without one, every compiler would fail its trial
    routes = [functools.partial(_fetch_release, url)] if (url := release_url()) else []
    if debian.is_debian():
        routes += [functools.partial(_fetch_from_debian, suite) for suite in debian.SUITES]
    failures = []
    for route in routes:
        try:
            return route()
        except ToolchainError as error:
            failures.append(str(error))
    problem = "there is no Futhark compiler, and none could be fetched."
    raise ToolchainError("\n".join([f"{problem} {HOW_TO_INSTALL}", *failures]))


def _fetch_release(url: str) -> Path:
    from pyfuthark.toolchain.compilers.download import download_member  # slow to import

    def fetch(directory: Path) -> None:
        (directory / "futhark").write_bytes(download_member(url, f"{RELEASE}/bin/futhark"))
        (directory / "futhark").chmod(0o755)

    try:
        return _fetch(RELEASE, url, fetch)
    except ToolchainError as error:
        with suppress(OSError):
            _failure_note(url).write_text(str(error), "utf-8")
        raise


def _fetch_from_debian(suite: str) -> Path:
    return _fetch(_FROM_DEBIAN, f"Debian {suite}", functools.partial(debian.fetch_package, suite))


def _fetch(entry: str, origin: str, fetch: Callable[[Path], None]) -> Path:
    """`fetch` leaves an executable called `futhark` in a directory. It is kept if it works."""

    def fill(directory: Path) -> None:
        commands.announce(f"fetching Futhark from {origin}")
        try:
            fetch(directory)
            _try_out(directory / "futhark")
        except ToolchainError as error:
            failure = f"From {origin}: {error}"
            commands.announce(failure.partition("\n")[0])
            raise ToolchainError(failure) from error

    return make_once(cache_directory() / entry, fill) / "futhark"


def _failure_note(url: str) -> Path:
    return cache_directory() / f"failed-download-{digest(url)}.txt"


def _try_out(futhark: Path) -> None:
    """In a process of its own, which a bad compiler may crash or hang."""
    done = commands.run(
        [sys.executable, "-P", "-m", "pyfuthark.toolchain.trial"],
        env={"FUTHARK": str(futhark), "PYTHONPATH": os.pathsep.join(sys.path)},
        timeout=_TRIAL_TIMEOUT_S,
    )
    if done.returncode != 0:
        cause = done.stderr.strip()[-4000:] or f"status {done.returncode}"
        raise ToolchainError(f"the compiler failed on a small program: {cause}")
