"""A built program's shared library, opened through cffi. Libraries are never closed."""

import functools
import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cffi
from futhark_ffi.build import strip_includes

from pyfuthark.binding import manifest
from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain import artifact
from pyfuthark.toolchain.artifact import Build
from pyfuthark.toolchain.runtime import splice

_opened: dict[Path, "Library"] = {}


class Library:
    def __init__(self, build: Build) -> None:
        self.build = build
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
            header = strip_includes((directory / artifact.HEADER).read_text("utf-8"))
            ffi.cdef("\n".join([header, *declarations]))
            return ffi, ffi.dlopen(str(directory / artifact.LIBRARY))
        except OSError as error:
            raise ToolchainError(
                f"cannot load the library of {self.build.name} ({error}). If it is damaged, "
                f"delete {directory}, or reinstall pyfuthark if it came with the package."
            ) from error


def open_library(build: Build) -> Library:
    return _opened.get(build.directory) or _opened.setdefault(build.directory, Library(build))
