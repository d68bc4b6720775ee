"""A Futhark program built with our flags but none of our headers, to measure the probe against."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cffi
from futhark_ffi.build import strip_includes

from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler
from pyfuthark.toolchain.compilers.choosing import find_futhark
from pyfuthark.toolchain.cpu import cpu_level


class Stock:
    def __init__(self, program: Path) -> None:
        with tempfile.TemporaryDirectory() as directory:
            stem = Path(directory, "stock")
            find_futhark().compile(program, stem)
            compiler = find_c_compiler()
            library = stem.with_suffix(".so")
            flags = compiler.flags(cpu_level())
            compiler.compile(stem.with_suffix(".c"), library, flags, stem.parent)
            self.ffi = cffi.FFI()
            self.ffi.cdef(strip_includes(stem.with_suffix(".h").read_text()))
            self.lib: Any = self.ffi.dlopen(str(library))

    @contextmanager
    def context(self, threads: int, profiling: bool = False) -> Iterator[Any]:
        """A C context. `profiling` turns on Futhark's own."""
        config = self.lib.futhark_context_config_new()
        self.lib.futhark_context_config_set_num_threads(config, threads)
        self.lib.futhark_context_config_set_profiling(config, profiling)
        pointer = self.lib.futhark_context_new(config)
        try:
            yield pointer
        finally:
            self.lib.futhark_context_free(pointer)
            self.lib.futhark_context_config_free(config)
