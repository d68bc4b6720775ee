"""The tests that sit beside the Futhark modules. The interpreter checks even #[unsafe] indices."""

import re
import subprocess
from pathlib import Path

import pytest

MODULES = Path(__file__).parents[2] / "fut"


SLOW = {"method_tests": [pytest.mark.exhaustive]}  # the whole fit, interpreted


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.stem, marks=SLOW.get(path.stem, []))
        for path in sorted(MODULES.rglob("*_tests.fut"))
    ],
)
def test_module(futhark, path):
    done = subprocess.run(
        [futhark.path, "test", "-i", "--no-terminal", f"--futhark={futhark.path}", path.name],
        cwd=path.parent,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"([1-9]\d*)/\1 passed", done.stdout), done.stdout
