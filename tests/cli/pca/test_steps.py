import re

from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.cli.main import main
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
