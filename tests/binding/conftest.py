from pathlib import Path

import pytest

import pyfuthark as pf

PROGRAMS = Path(__file__).parent.parent / "programs"


@pytest.fixture(scope="session")
def values_path():
    return PROGRAMS / "values.fut"


@pytest.fixture(
    scope="session",
    params=["default compiler", pytest.param("0.25.27", marks=pytest.mark.exhaustive)],
)
def load(request):
    """Loads a program of tests/programs with each of two compilers."""
    compiler = request.getfixturevalue("old_futhark") if request.param == "0.25.27" else None

    def load_program(name):
        with pytest.MonkeyPatch.context() as patch:
            if compiler:
                patch.setenv("FUTHARK", str(compiler))
            return pf.load(PROGRAMS / name, threads=2)

    return load_program


@pytest.fixture(scope="session")
def prog(load):
    with load("values.fut") as loaded:
        yield loaded


@pytest.fixture(scope="session")
def state(load):
    with load("state.fut") as loaded:
        yield loaded
