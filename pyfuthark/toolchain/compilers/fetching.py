"""Fetching Futhark into a directory, with no root and no change to the system.

Every route leaves an executable called `futhark` at the top of that directory.
"""

import functools
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain.compilers import commands, debian
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler
from pyfuthark.toolchain.compilers.versions import TESTED
from pyfuthark.toolchain.cpu import is_linux_x86_64

RELEASES = "https://futhark-lang.org/releases"
RELEASE = f"futhark-{TESTED[-1]}-linux-x86_64"
_TIMEOUT_S = 60
_TRIAL_TIMEOUT_S = 600

HOW_TO_INSTALL = (
    f"Install Futhark {TESTED[0]} or later (Homebrew, Nix and Debian have it; see "
    "https://futhark-lang.org), and put it on PATH or name it in FUTHARK."
)


def fetch_futhark(directory: Path) -> None:
    """Try each route that this machine has, and name every failure if none works."""
    find_c_compiler()  # without one, every compiler would fail its trial
    failures = []
    for origin, fetch in routes().items():
        commands.announce(f"no Futhark compiler found; fetching one from {origin}")
        try:
            fetch(directory)
            return _try_out(directory / "futhark")
        except ToolchainError as error:
            failures.append(f"From {origin}: {error}")
            commands.announce(failures[-1].partition("\n")[0])
            shutil.rmtree(directory)
            directory.mkdir()
    problem = "there is no Futhark compiler, and none could be fetched."
    raise ToolchainError("\n".join([f"{problem} {HOW_TO_INSTALL}", *failures]))


def routes() -> dict[str, Callable[[Path], None]]:
    """The ways to get Futhark on this machine, by where each gets it from."""
    found: dict[str, Callable[[Path], None]] = {}
    if debian.is_debian():
        for suite in debian.SUITES:
            found[f"Debian {suite}"] = functools.partial(debian.fetch_package, suite)
    if is_linux_x86_64():
        found[RELEASES] = _fetch_release
    return found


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


def _fetch_release(directory: Path) -> None:
    # Slow to import, and needed once in a machine's life.
    import http.client
    import lzma
    import tarfile
    import urllib.request

    member = f"{RELEASE}/bin/futhark"
    broken = (OSError, EOFError, KeyError, http.client.HTTPException, lzma.LZMAError)
    try:
        with tempfile.TemporaryFile(dir=directory) as download:
            with urllib.request.urlopen(f"{RELEASES}/{RELEASE}.tar.xz", timeout=_TIMEOUT_S) as body:
                shutil.copyfileobj(body, download)
            download.seek(0)
            with tarfile.open(fileobj=download, mode="r:xz") as archive:
                binary = archive.extractfile(member)
                if binary is None:
                    raise KeyError(member)
                (directory / "futhark").write_bytes(binary.read())
    except (*broken, tarfile.TarError) as error:
        raise ToolchainError(f"could not get {member}: {error}") from error
    (directory / "futhark").chmod(0o755)
