"""The manifest of Futhark 0.26.1 and later, against a stand-in for a library of theirs."""

import shutil
from pathlib import Path

import pytest

from pyfuthark.binding.library import Library
from pyfuthark.binding.program import Program
from pyfuthark.toolchain import artifact
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler
from pyfuthark.toolchain.cpu import cpu_level
from pyfuthark.toolchain.runtime import splice


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    directory = tmp_path_factory.mktemp("build") / "stand_in"
    shutil.copytree(Path(__file__).with_name("stand_in"), directory)
    compiler, level = find_c_compiler(), cpu_level()
    flags = compiler.flags(level)
    compiler.compile(directory / "program.c", directory / artifact.LIBRARY, flags, splice.HEADERS)
    for unused in (artifact.LINES, artifact.STACKS):
        (directory / unused).touch()
    return Library(artifact.Build(directory, "new.fut", {}, None, "0.26.4", "", flags, level))


def test_one_output_that_is_a_record_comes_back_as_a_tuple(library):
    program = Program(library, threads=1)
    assert program.divmod(17, 5) == (3, 2)
    assert program.divmod.__doc__ == (
        "divmod (a: i32) (b: i32) : (i32, i32)\n\nQuotient and remainder."
    )
    assert library.lib.standin_live_values() == 0


def test_an_array_of_sums_is_built_from_a_list(library):
    program = Program(library, threads=1)
    assert program.total([("some", 3), ("some", 4)]) == 7
    assert program.total([]) == 0
    with pytest.raises(ValueError, match="does not fit"):
        program.total([("some", 3), ("some", 2**40)])
    assert library.lib.standin_live_values() == 0
