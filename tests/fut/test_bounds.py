"""The kernel's tests once more, with its bounds checks on."""

import subprocess
import sys
from pathlib import Path

import pytest

KERNEL_TESTS = [
    "tests/fut/test_ranking.py",
    "tests/fut/test_solvers.py",
    "tests/decomposition/test_kernel.py",
    "tests/decomposition/test_method.py",
    "tests/decomposition/test_properties.py",
]


@pytest.mark.exhaustive
def test_no_index_is_out_of_bounds():
    # The other two programs are made of the same modules.
    selection = ["-k", "not float32 and not blocks", *KERNEL_TESTS]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "-p", "tests.fut.bounds_checks", *selection],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=1800,
    )
    assert done.returncode == 0, done.stdout + done.stderr
