import functools
import http.server
import re
import shutil
import tarfile
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.cli.main import main
from pyfuthark.toolchain.cache import make_once
from pyfuthark.toolchain.compilers import debian, fetching
from pyfuthark.toolchain.compilers.futhark import find_futhark, installed_futhark
from pyfuthark.toolchain.compilers.versions import TESTED


@pytest.fixture
def release(tmp_path, monkeypatch, script):
    """A machine that is not Debian and has no Futhark, and a release on a server on loopback.

    The release only says its version, so it is spared the trial.
    """
    monkeypatch.setattr(fetching, "_try_out", lambda futhark: None)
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


def test_the_release_is_the_newest_that_is_tested():
    newest = max(TESTED, key=lambda version: [*map(int, version.split("."))])
    assert f"futhark-{newest}-" in fetching.RELEASE


@pytest.mark.parametrize(
    ("sabotage", "cause"),
    [
        ('echo "// End of scheduler.h" >> "$5.c"', "occurs 2 times"),
        ('sed -i "s/(int64_t) 7)/(int64_t) 6)/" "$5.c"', r"gave \d+, not \d+"),
    ],
    ids=["unknown C", "wrong result"],
)
def test_a_suite_whose_compiler_fails_the_trial_gives_way_to_the_stable_one(
    sabotage, cause, futhark, empty_cache, script, monkeypatch, capsys
):
    moving = f"""
        "{futhark.path}" "$@" || exit
        [ "$1" != multicore ] || {sabotage}
    """
    bodies = {"forky": moving, "trixie": f'exec "{futhark.path}" "$@" # stable'}

    def fetch(suite, directory):
        # Builds tell compilers apart by their versions, and these two have the same.
        shutil.rmtree(empty_cache / "builds", ignore_errors=True)
        script(suite, bodies[suite]).rename(directory / "futhark")

    monkeypatch.setattr(debian, "is_debian", lambda: True)
    monkeypatch.setattr(debian, "fetch_package", fetch)
    monkeypatch.setenv("PYFUTHARK_CFLAGS", "-O0")
    kept = make_once(empty_cache / "futhark", fetching.fetch_futhark)
    assert "# stable" in (kept / "futhark").read_text()
    assert re.search(f"From Debian forky: .*small program.*{cause}", capsys.readouterr().err)


def test_an_untested_version_gets_one_notice_and_a_line_in_doctor(script, monkeypatch):
    monkeypatch.setenv("FUTHARK", str(script("futhark", "echo Futhark 7.7.7.")))
    with pytest.warns(pf.Notice, match=r"untested with Futhark 7\.7\.7") as notices:
        assert find_futhark() == find_futhark()
    assert len(notices) == 1
    assert "untested with Futhark 7.7.7" in CliRunner().invoke(main, ["doctor"]).output


def test_the_manual_names_every_tested_version():
    manual = (Path(pf.__file__).parent.parent / "docs" / "install.md").read_text("utf-8")
    row = next(line for line in manual.splitlines() if line.startswith("| Futhark |"))
    assert sorted(set(re.findall(r"0\.\d+\.\d+", row.split("|")[2]))) == list(TESTED)


def test_with_no_route_it_says_how_to_install(release, monkeypatch):
    monkeypatch.setattr(fetching, "is_linux_x86_64", lambda: False)
    with pytest.raises(pf.ToolchainError, match="Homebrew"):
        find_futhark()


@pytest.mark.filterwarnings("ignore:pyfuthark is untested")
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
