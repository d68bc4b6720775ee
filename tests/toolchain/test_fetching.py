import functools
import http.server
import tarfile
import threading

import pytest

import pyfuthark as pf
from pyfuthark.toolchain import debian, fetching
from pyfuthark.toolchain.futhark import find_futhark, installed_futhark


@pytest.fixture
def release(tmp_path, monkeypatch, script):
    """A machine that is not Debian and has no Futhark, and a release on a server on loopback."""
    archive = tmp_path / f"{fetching.RELEASE}.tar.xz"
    with tarfile.open(archive, "w:xz") as tar:
        tar.add(script("binary", "echo Futhark 0.25.32."), f"{fetching.RELEASE}/bin/futhark")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(fetching, "RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(fetching, "is_linux_x86_64", lambda: True)
        monkeypatch.setattr(debian, "is_debian", lambda: False)
        monkeypatch.delenv("FUTHARK", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.setenv("PYFUTHARK_CACHE", str(tmp_path / "cache"))
        yield archive
        server.shutdown()


def test_a_release_is_fetched_once_and_says_so(release, capsys):
    assert find_futhark().version == "0.25.32"
    assert "fetching one from http://127.0.0.1" in capsys.readouterr().err
    release.unlink()
    assert find_futhark().version == "0.25.32"


@pytest.mark.parametrize("kept_bytes", [None, 0, 100])
def test_a_failed_download_leaves_nothing_and_says_how_to_install(release, kept_bytes):
    if kept_bytes is None:
        release.unlink()
    else:
        release.write_bytes(release.read_bytes()[:kept_bytes])
    with pytest.raises(pf.ToolchainError, match=r"(?s)Install Futhark.*could not get"):
        find_futhark()
    assert installed_futhark() is None


def test_debian_falls_back_from_suite_to_suite_to_the_release(release, monkeypatch):
    tried = []

    def fail(suite, directory):
        tried.append(suite)
        (directory / "debris").touch()
        raise pf.ToolchainError("no such package")

    monkeypatch.setattr(debian, "is_debian", lambda: True)
    monkeypatch.setattr(debian, "fetch_package", fail)
    assert [path.name for path in find_futhark().path.parent.iterdir()] == ["futhark"]
    assert tried == ["forky", "trixie"]


def test_with_no_route_it_says_how_to_install(release, monkeypatch):
    monkeypatch.setattr(fetching, "is_linux_x86_64", lambda: False)
    with pytest.raises(pf.ToolchainError, match="Homebrew"):
        find_futhark()


def test_the_variable_comes_before_path_and_path_before_the_cache(
    release, script, monkeypatch, tmp_path
):
    assert find_futhark().version == "0.25.32"
    (tmp_path / "bin").mkdir()
    script("bin/futhark", "echo Futhark 1.0.0.")
    assert find_futhark().version == "1.0.0"
    monkeypatch.setenv("FUTHARK", str(script("chosen", "echo Futhark 2.0.0.")))
    assert find_futhark().version == "2.0.0"


def test_the_old_compiler_from_debian_is_the_version_that_we_claim(old_futhark, monkeypatch):
    monkeypatch.setenv("FUTHARK", str(old_futhark))
    assert find_futhark().version == "0.25.27"
