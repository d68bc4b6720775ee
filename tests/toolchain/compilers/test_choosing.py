"""Which compiler is used, and how it is fetched."""

import functools
import http.server
import os
import re
import socket
import tarfile
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.binding.program import build_of
from pyfuthark.binding.sequential import Sequential
from pyfuthark.cli.main import main
from pyfuthark.toolchain.building import build
from pyfuthark.toolchain.compilers import debian, download, fetching
from pyfuthark.toolchain.compilers.choosing import find_futhark, installed_futhark
from pyfuthark.toolchain.compilers.versions import BEST, TESTED


@pytest.fixture
def on_path(tmp_path, monkeypatch, script):
    """Puts a script on PATH as `futhark`. No other is there, in the cache or in the variable."""
    (tmp_path / "bin").mkdir()
    others = [d for d in os.get_exec_path() if not Path(d, "futhark").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), *others]))
    monkeypatch.delenv("FUTHARK")
    return functools.partial(script, "bin/futhark")


@pytest.fixture
def release(tmp_path, monkeypatch, script, empty_cache, on_path):
    """A machine that is not Debian, and a release on a server on loopback.

    The release only says its version, so it is spared the trial.
    """
    monkeypatch.setattr(fetching, "_try_out", lambda futhark: None)
    archive = tmp_path / f"{fetching.RELEASE}.tar.xz"
    with tarfile.open(archive, "w:xz") as tar:
        tar.add(script("binary", f"echo Futhark {BEST}."), f"{fetching.RELEASE}/bin/futhark")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("PYFUTHARK_RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(fetching, "is_linux_x86_64", lambda: True)
        monkeypatch.setattr(debian, "is_debian", lambda: False)
        yield archive
        server.shutdown()


@pytest.fixture
def suites(release, monkeypatch, script):
    """The machine is Debian after all. Gives the suites that were asked; only trixie answers."""
    asked = []

    def fetch(suite, directory):
        asked.append(suite)
        if suite == "forky":
            (directory / "debris").touch()
            raise pf.ToolchainError("no such package")
        script(suite, "echo Futhark 0.25.27.").rename(directory / "futhark")

    monkeypatch.setattr(debian, "is_debian", lambda: True)
    monkeypatch.setattr(debian, "fetch_package", fetch)
    return asked


def doctor():
    return CliRunner().invoke(main, ["doctor"]).output


def test_a_release_is_fetched_once_and_says_so_on_debian_too(release, suites, capsys):
    assert find_futhark().version == BEST
    assert "fetching Futhark from http://127.0.0.1" in capsys.readouterr().err
    release.unlink()
    assert (find_futhark().version, suites) == (BEST, [])


def test_the_variable_then_a_sound_one_then_the_release(release, on_path, script, monkeypatch):
    on_path("echo Futhark 0.25.32.")
    assert re.search(r"(?s)refused at load: `set_bit`.*IN SILENCE.*will be fetched", doctor())
    assert find_futhark().version == BEST
    assert "set_bit" not in doctor()
    on_path("echo Futhark 1.0.0.")
    assert find_futhark().version == "1.0.0"
    monkeypatch.setenv("FUTHARK", str(script("chosen", "echo Futhark 0.25.27.")))
    assert find_futhark().version == "0.25.27"


def test_with_no_releases_debian_falls_back_from_suite_to_suite(suites, monkeypatch, capsys):
    monkeypatch.setenv("PYFUTHARK_RELEASES", "none")
    assert [path.name for path in find_futhark().path.parent.iterdir()] == ["futhark"]
    assert (find_futhark().version, suites) == ("0.25.27", ["forky", "trixie"])
    assert "http" not in capsys.readouterr().err


def test_a_failed_download_is_not_tried_again_that_day(release, suites, empty_cache):
    hidden = release.rename(release.with_name("hidden"))
    assert find_futhark().version == "0.25.27"
    hidden.rename(release)
    assert find_futhark().version == "0.25.27"
    assert "404" in doctor()
    (note,) = empty_cache.glob("failed-download-*")
    os.utime(note, (0, 0))
    assert find_futhark().version == BEST


def test_a_server_that_says_nothing_gives_way(release, on_path, monkeypatch, capsys):
    on_path("echo Futhark 0.25.32.")
    monkeypatch.setattr(download, "PATIENCE_S", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("PYFUTHARK_RELEASES", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert find_futhark().version == "0.25.32"
    assert "the download failed" in capsys.readouterr().err


@pytest.mark.parametrize("kept_bytes", [None, 0, 100])
def test_a_failed_download_leaves_nothing_and_says_how_to_install(release, kept_bytes):
    if kept_bytes is None:
        release.unlink()
    else:
        release.write_bytes(release.read_bytes()[:kept_bytes])
    with pytest.raises(pf.ToolchainError, match=r"(?s)Install Futhark.*the download"):
        find_futhark()
    assert installed_futhark() is None


def test_with_no_route_it_says_how_to_install(release, monkeypatch):
    monkeypatch.setattr(fetching, "is_linux_x86_64", lambda: False)
    with pytest.raises(pf.ToolchainError, match="Homebrew"):
        find_futhark()


def test_the_release_is_the_newest_that_is_tested():
    newest = max(TESTED, key=lambda version: [*map(int, version.split("."))])
    assert f"futhark-{newest}-" in fetching.RELEASE


@pytest.mark.parametrize(
    ("sabotage", "cause"),
    [
        pytest.param(
            'echo "// End of scheduler.h" >> "$5.c"', "occurs 2 times", marks=pytest.mark.exhaustive
        ),
        ('sed -i "s/(int64_t) 7)/(int64_t) 6)/" "$5.c"', r"gave \d+, not \d+"),
    ],
    ids=["unknown C", "wrong result"],
)
def test_a_suite_whose_compiler_fails_the_trial_gives_way_to_the_stable_one(
    sabotage, cause, futhark, empty_cache, script, monkeypatch, capsys
):
    moving = f"""
        "{futhark.path}" "$@" || exit
        [ "$1" != --version ] || echo "git: another commit"
        [ "$1" != multicore ] || {sabotage}
    """
    bodies = {"forky": moving, "trixie": f'exec "{futhark.path}" "$@" # stable'}
    monkeypatch.setattr(debian, "is_debian", lambda: True)
    monkeypatch.setattr(
        debian,
        "fetch_package",
        lambda suite, to: script(suite, bodies[suite]).rename(to / "futhark"),
    )
    # The two have one version, so this also shows that nightly compilers share no build.
    assert "# stable" in fetching.fetch_any().read_text()
    assert re.search(f"From Debian forky: .*small program.*{cause}", capsys.readouterr().err)


def test_an_untested_version_gets_one_notice_and_a_line_in_doctor(
    futhark, empty_cache, program, script, monkeypatch
):
    renamed = f"{futhark.version}0"
    body = f'[ "$1" = --version ] && exec echo Futhark {renamed}.\nexec "{futhark.path}" "$@"'
    monkeypatch.setenv("FUTHARK", str(script("futhark", body)))
    monkeypatch.setattr("pyfuthark.toolchain.building._Recipe.build", lambda *_: Untested(renamed))
    with pytest.warns(pf.Notice, match=f"untested with Futhark {renamed}") as notices:
        build(program), build(program)
    assert len(notices) == 1
    assert f"untested with Futhark {renamed}" in doctor()


class Untested:
    def __init__(self, version):
        self.futhark_version = version


def test_a_tested_compiler_stands_in_for_one_whose_c_we_cannot_edit(
    futhark, empty_cache, on_path, program, script, tmp_path
):
    (empty_cache / "futhark").mkdir()
    script("cache/futhark/futhark", f'exec "{futhark.path}" "$@"')
    on_path(f"""
        [ "$1" = --version ] && exec echo "Futhark 9.9.8."
        echo "$1" >> "{tmp_path}/log"
        "{futhark.path}" "$@" || exit
        [ "$1" != multicore ] || echo "// End of scheduler.h" >> "$5.c"
    """)
    with pytest.warns(pf.Notice, match=rf"with Futhark 9\.9\.8.*uses {futhark.version}"):
        loaded = pf.load(program)
    assert (loaded.main([1]).tolist(), build_of(loaded).futhark_version) == ([2], futhark.version)
    assert Sequential(pf.load(program)).call("main", [[1]])[0].tolist() == [2]
    assert (tmp_path / "log").read_text().split().count("multicore") == 1


def test_the_manual_names_every_tested_version():
    manual = (Path(pf.__file__).parent.parent / "docs" / "install.md").read_text("utf-8")
    row = next(line for line in manual.splitlines() if line.startswith("| Futhark |"))
    assert sorted(set(re.findall(r"0\.\d+\.\d+", row.split("|")[2]))) == list(TESTED)


@pytest.mark.exhaustive
def test_the_old_compiler_from_debian_is_the_version_that_we_claim(old_futhark, monkeypatch):
    monkeypatch.setenv("FUTHARK", str(old_futhark))
    assert find_futhark().version == "0.25.27"
