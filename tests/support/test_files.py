"""Whenever a signal comes, the old results or the new are left, and no drafts."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pyfuthark.support.files import written_together, written_whole

NAMES = ["a.txt", "b.txt", "c.txt"]
WRITER = """
import signal, sys
from pathlib import Path
from pyfuthark.support.files import written_together

directory, number, moment, *names = sys.argv[1:]
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
renamed = []

def after_the_first_rename(event, arguments):
    if event == "os.rename" and moment == "renaming":
        renamed.append(arguments)
        if len(renamed) == 2:
            signal.raise_signal(int(number))

with written_together(Path(directory), names) as drafts:
    sys.addaudithook(after_the_first_rename)
    for draft in drafts.values():
        draft.write_text("new")
        if moment == "writing":
            signal.raise_signal(int(number))
"""


def stopped_writer(directory, number, moment):
    command = [sys.executable, "-c", WRITER, directory, str(int(number)), moment, *NAMES]
    return subprocess.run(command, capture_output=True, timeout=120).returncode


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize(("moment", "left"), [("writing", "old"), ("renaming", "new")])
def test_a_signal_leaves_one_whole_set(tmp_path, number, moment, left):
    for name in NAMES:
        (tmp_path / name).write_text("old")
    assert stopped_writer(tmp_path, number, moment) == -number
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        NAMES, left
    )


def test_a_directory_that_was_made_for_the_results_goes_with_them(tmp_path):
    assert stopped_writer(tmp_path / "new" / "out", signal.SIGTERM, "writing") == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_a_programs_own_handler_is_called_and_kept(tmp_path):
    calls = []
    before = signal.signal(signal.SIGTERM, lambda *_: calls.append("handled"))
    try:
        with written_whole(tmp_path / "file") as draft:
            signal.raise_signal(signal.SIGTERM)
            draft.write_text("whole")
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert (calls, (tmp_path / "file").read_text()) == (["handled"] * 2, "whole")


def test_any_thread_can_write(tmp_path):
    def write():
        with written_whole(tmp_path / "file") as draft:
            draft.write_text("whole")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(write).result()
    assert (tmp_path / "file").read_text() == "whole"


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444], ids=oct)
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, mode):
    (tmp_path / "kept").touch()
    (tmp_path / "kept").chmod(mode)
    with written_together(tmp_path, ["kept", "new"]) as drafts:
        for draft in drafts.values():
            draft.write_text("secret")
        assert drafts["kept"].stat().st_mode & 0o077 == 0
    (tmp_path / "usual").touch()
    assert (tmp_path / "kept").stat().st_mode & 0o777 == mode
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode
