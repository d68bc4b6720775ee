"""`pyfuthark pca` as a process: its terminal, its threads and its imports."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.io.simulated import simulated_matrix
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler

MATRIX = Path(__file__).parents[3] / "examples" / "expression.tsv"


def on_a_terminal(*arguments, **variables):
    """What `pyfuthark` shows there on standard error, having succeeded."""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "pyfuthark", *arguments]
    environment = os.environ | {"TERM": "xterm", **variables}
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        with suppress(OSError):  # how Linux reports that the other end has closed
            while piece := os.read(screen, 4096):
                shown += piece
        assert b"\x1b" not in run.stdout.read()
    os.close(screen)
    assert run.returncode == 0, shown
    return shown


def test_a_terminal_is_shown_progress(tmp_path):
    shown = on_a_terminal("pca", MATRIX, "-o", tmp_path)
    for step in (b"Reading expression.tsv", b"Decomposing 24 samples", b"Writing the results"):
        assert step in shown


@pytest.mark.skipif(sys.platform != "linux", reason="it relies on LD_PRELOAD")
def test_with_one_thread_no_other_is_started(tmp_path):
    source, library = Path(__file__).with_name("no_threads.c"), tmp_path / "no_threads.so"
    subprocess.run(
        [*find_c_compiler().command, "-shared", "-fPIC", source, "-o", library], check=True
    )
    # Large enough to be read and written in several blocks.
    simulated_matrix(12, 40_000).T.round(3).to_csv(matrix := tmp_path / "x.csv")
    pf.pca(np.eye(3))  # any compiling is done here, where it may start threads
    for arguments in (
        ["pca", matrix, "--verify", "-o", tmp_path / "out"],
        ["normalize", matrix, "-o", tmp_path / "x.parquet"],
    ):
        shown = on_a_terminal(*arguments, "--threads", "1", LD_PRELOAD=str(library))
        assert b"Reading x.csv" in shown
        assert b"thread refused" not in shown


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "pyfuthark", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_the_command_loads_only_what_it_uses(tmp_path):
    assert not imported_by("pca", "--help") & {"numpy", "pandas", "rich"}
    loaded = imported_by("pca", MATRIX, "-o", tmp_path)
    assert "pandas" in loaded
    assert not loaded & {"scipy", "sklearn", "dask", "anndata", "openpyxl", "rich"}
    assert not loaded & {"plotly.graph_objs", "plotly.basedatatypes", "narwhals"}
