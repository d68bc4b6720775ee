from pathlib import Path

import pytest
from hypothesis import settings

from pyfuthark.toolchain import debian
from pyfuthark.toolchain.cache import cache_directory, make_once
from pyfuthark.toolchain.futhark import find_futhark

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption("--dist-dir", help="where `make dist` left the packages to install and test")


@pytest.fixture(scope="session")
def shared():
    path = ROOT.parent / "shared"
    if not (path / "data").is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return path


@pytest.fixture(scope="session")
def futhark():
    return find_futhark()


@pytest.fixture(scope="session")
def old_futhark():
    """The path of Futhark 0.25.27, which gives no source locations."""
    if not debian.is_debian():
        pytest.skip("Futhark 0.25.27 is fetched from Debian, and this is not Debian")
    entry = cache_directory() / "futhark-trixie"
    return make_once(entry, lambda directory: debian.fetch_package("trixie", directory)) / "futhark"
