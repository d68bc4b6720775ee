import re

import numpy as np
from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.binding.shipped import shipped_program
from pyfuthark.cli.main import main
from pyfuthark.cli.pca.results import hottest_tasks
from pyfuthark.toolchain.shipped import source_path


def test_the_hottest_steps_are_those_of_the_method(tmp_path):
    shown = CliRunner().invoke(main, ["pca", "--simulated", "--profile", "-o", str(tmp_path)])
    steps = re.findall(r"(\w+) \d+%", shown.stdout.partition("Hottest steps:")[2].split("\n")[0])
    profile = pf.load_profile(tmp_path / "profile.pfprof")
    assert len(steps) == 3
    assert "decompose" in steps
    assert all(f".{step} " in source_path("pca").read_text("utf-8") for step in steps)
    assert profile.stacks["samples"].sum() > 100
    assert len(profile.calls) == 1


def test_turning_a_matrix_round_is_a_step_of_its_own():
    profile = pf.diagnose(shipped_program("pca", None).transposed_f64, np.ones((10_000, 200)))
    assert "Hottest steps: transposed " in hottest_tasks(profile, None)
