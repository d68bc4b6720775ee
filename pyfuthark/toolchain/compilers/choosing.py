"""Which Futhark compiler to use. Right results come before what is nearest to hand."""

import itertools
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain.compilers import fetching
from pyfuthark.toolchain.compilers.futhark import Futhark
from pyfuthark.toolchain.compilers.versions import BEST, TESTED, is_before


def find_futhark() -> Futhark:
    """$FUTHARK; one here with no known faults; the best release, fetched; or else an older one."""
    return _named() or _best(lambda futhark: True)


def installed_futhark() -> Futhark | None:
    """What `find_futhark` gives if nothing can be fetched."""
    return _named() or min(_installed(), key=has_known_faults, default=None)


def stand_in_for(futhark: Futhark) -> Futhark | None:
    """A tested compiler for an untested one, unless that is the user's choice or there is none."""
    if futhark.version in TESTED or _named():
        return None
    try:
        tested = _best(lambda other: other.version in TESTED)
    except ToolchainError:
        return None
    return tested if tested.version in TESTED else None


def futhark_of_version(version: str, *, or_any: bool = False) -> Futhark:
    """The compiler that made a build."""
    for futhark in itertools.chain(filter(None, [_named()]), _installed()):
        if futhark.version == version:
            return futhark
    usual = find_futhark()
    if usual.version != version and not or_any:
        raise ToolchainError(
            f"the program was built by Futhark {version}, but {usual.path} is {usual.version}"
        )
    return usual


def has_known_faults(futhark: Futhark) -> bool:
    return is_before(futhark.version, BEST)


def _best(will_do: Callable[[Futhark], bool]) -> Futhark:
    faulty = []
    for futhark in filter(will_do, _installed()):
        if not has_known_faults(futhark):
            return futhark
        faulty.append(futhark)
    if not faulty:
        return Futhark.at(fetching.fetch_any())
    release = fetching.fetch_release_if_due()
    return Futhark.at(release) if release else faulty[0]


def _named() -> Futhark | None:
    if not (chosen := os.environ.get("FUTHARK")):
        return None
    if (found := shutil.which(chosen)) is None:
        raise ToolchainError(f"FUTHARK is {chosen!r}, which is not a program that can be run")
    return Futhark.at(Path(found).absolute())


def _installed() -> Iterator[Futhark]:
    for place in ["futhark", *map(str, fetching.fetched_paths())]:
        if found := shutil.which(place):
            yield Futhark.at(Path(found).absolute())
