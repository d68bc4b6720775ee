from pathlib import Path

import pytest

import pyfuthark as pf

PROGRAMS = Path(__file__).parent.parent / "programs"


@pytest.fixture(scope="session")
def values_path():
    return PROGRAMS / "values.fut"


@pytest.fixture(scope="session", params=["default compiler", "0.25.27"])
def prog(request, values_path):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "0.25.27":
            patch.setenv("FUTHARK", str(request.getfixturevalue("old_futhark")))
        loaded = pf.load(values_path, threads=2)
    with loaded:
        yield loaded
