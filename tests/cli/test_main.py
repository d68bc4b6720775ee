"""Whatever goes wrong, a command says so in one line, and never exits as a failed check does."""

import os
import subprocess
import sys
from unittest.mock import Mock

import click
import numpy as np
import pytest
from click.testing import CliRunner

from pyfuthark.cli import doctor
from pyfuthark.cli.main import main


@pytest.fixture
def failing(monkeypatch):
    def run(error, *switches, **environment):
        monkeypatch.setattr(doctor.command, "callback", Mock(side_effect=error))
        return CliRunner().invoke(main, [*switches, "doctor"], env=environment)

    return run


@pytest.mark.parametrize(
    "error",
    [KeyError("gene"), RuntimeError("two\nlines"), EOFError(), AssertionError(), ValueError()],
    ids=repr,
)
def test_an_unexpected_error_is_one_line_and_exit_2(failing, error):
    result = failing(error)
    assert result.exit_code == 2
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"error: unexpected {type(error).__name__}")
    assert "--traceback" in line


def test_clicks_own_errors_exit_with_2(failing):
    result = failing(click.FileError("table.tsv"))
    assert (result.exit_code, "table.tsv" in result.stderr) == (2, True)


def test_the_traceback_is_there_on_request(failing):
    for result in (
        failing(KeyError(1), "--traceback"),
        failing(KeyError(1), PYFUTHARK_TRACEBACK="1"),
    ):
        assert (result.exit_code, "Traceback (most recent" in result.stderr) == (2, True)


def test_running_out_of_memory_says_what_was_too_large(failing):
    bare = MemoryError()
    bare.add_note("reading counts.tsv")
    assert "out of memory while reading counts.tsv (the limit is" in failing(bare).stderr
    result = failing(lambda: np.empty((10**9, 10**8)))
    assert (result.exit_code, "(1000000000, 100000000)" in result.stderr) == (2, True)


@pytest.mark.parametrize("arguments", [["--help"], ["pca", "--help"]])
def test_a_reader_that_has_gone_ends_the_command_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pyfuthark", *arguments]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("command", "given", "expected"),
    [("normalize", None, "system"), ("normalize", "mimalloc", "mimalloc"), ("profile", None, None)],
)
def test_only_an_analysis_picks_arrows_allocator(command, given, expected, monkeypatch):
    environment = {"ARROW_DEFAULT_MEMORY_POOL": given} if given else {}
    monkeypatch.setattr(os, "environ", environment)
    assert CliRunner().invoke(main, [command, "--help"]).exit_code == 0
    assert environment.get("ARROW_DEFAULT_MEMORY_POOL") == expected
