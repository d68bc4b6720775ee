"""A built program's shared library, opened through cffi. Libraries are never closed."""

import functools
import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cffi
from futhark_ffi.build import strip_includes

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain import artifact, manifest
from pyfuthark.toolchain.artifact import Build
from pyfuthark.toolchain.folders import build_for_pickle
from pyfuthark.toolchain.origin import Origin
from pyfuthark.toolchain.runtime import splice

_READ_LATER = (artifact.HEADER, artifact.LINES, artifact.STACKS)

_opened: dict[Path, "Library"] = {}


class Library:
    def __init__(self, build: Build) -> None:
        self.build = build
        self.origin = Origin.of(build)
        # Read now, since `pyfuthark build` may replace the directory while the program is in use.
        self.files = {name: (build.directory / name).read_bytes() for name in _READ_LATER}
        ours = [(splice.HEADERS / name).read_text("utf-8") for name in splice.API_HEADERS]
        self.ffi, self.lib = self._open(*ours)
        # cffi lays a struct out at its first use, and never again if an exception cuts that short.
        self.ffi.sizeof("struct pf_group")
        self.ffi.sizeof("struct pf_log")
        described = json.loads((build.directory / artifact.MANIFEST).read_bytes())
        self.entry_points = manifest.entry_points(described)
        self.types: dict[str, dict[str, Any]] = described["types"]

    @functools.cached_property
    def module(self) -> SimpleNamespace:
        """What `futhark_ffi.Futhark` takes: Futhark's own functions alone, and `free`."""
        ffi, lib = self._open((splice.HEADERS / "futhark_ffi_api.h").read_text("utf-8"))
        return SimpleNamespace(ffi=ffi, lib=lib)

    def _open(self, *declarations: str) -> tuple[Any, Any]:
        directory = self.build.directory
        ffi = cffi.FFI()
        try:
            header = strip_includes(self.files[artifact.HEADER].decode())
            ffi.cdef("\n".join([header, *declarations]))
            return ffi, ffi.dlopen(str(directory / artifact.LIBRARY))
        except OSError as error:
            raise ToolchainError(
                f"cannot load the library of {self.build.name} ({error}). If it is damaged, "
                f"delete {directory}, or reinstall the package that it came with."
            ) from error


def open_library(build: Build) -> Library:
    return _opened.get(build.directory) or _opened.setdefault(build.directory, Library(build))


def library_for_program(origin: Origin) -> Library:
    for library in list(_opened.values()):
        if library.build.name == origin.name and origin.made(library.build):
            return library
    return open_library(build_for_pickle(origin))


def library_for_values(origin: Origin) -> Library:
    for library in list(_opened.values()):
        if library.origin.identity == origin.identity:
            return library
    library = open_library(build_for_pickle(origin))
    if library.origin.identity != origin.identity:
        raise ToolchainError(
            f"this value belongs to {origin}, and only that compiler can open it: "
            f"set FUTHARK to one of version {origin.futhark_version}"
        )
    return library
