import os
import shutil
import warnings
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from pyfuthark.toolchain.cache import cache_directory, make_once
from pyfuthark.toolchain.compilers import debian
from pyfuthark.toolchain.compilers.choosing import find_futhark

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# No test reaches for Futhark's own site. Those of the download have a server of their own.
os.environ["PYFUTHARK_RELEASES"] = "none"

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


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        if os.environ.get("PYFUTHARK_REQUIRE_BROWSER") == "1":
            pytest.fail("PYFUTHARK_REQUIRE_BROWSER is set, but chromium is not on PATH")
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if it logs, throws, opens a dialog or asks for anything."""
    contexts, complaints = [], []

    def open_page(path, **device):
        device = {"viewport": {"width": 1280, "height": 1400}, **device}
        contexts.append(browser.new_context(offline=True, **device))
        page = contexts[-1].new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: is_own(sent.url, path) or complaints.append(sent.url))
        page.goto(path.as_uri())
        return page

    def is_own(url, path):
        return url.partition("?")[0] == path.as_uri() or url.startswith("blob:")

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def markup():
    """A name that would change a page if it were taken for HTML, or for a template."""
    return "</script><img src=x onerror=alert(1)>\"'&amp;{{7*7}}<!--"


@pytest.fixture
def heard():
    """Call a function, and return its result with the text of its warnings."""

    def call(function, *args, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", ResourceWarning)
            result = function(*args, **options)
        return result, "\n".join(str(each.message) for each in caught)

    return call
