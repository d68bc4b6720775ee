from click.testing import CliRunner

from pyfuthark.cli.main import main
from pyfuthark.toolchain.cpu import usable_cores


def test_a_healthy_machine_is_described(futhark):
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 0, result.output
    assert f"{futhark.version} at {futhark.path}" in result.output
    assert f"{usable_cores()} usable" in result.output


def test_every_problem_is_listed_with_exit_code_1():
    broken = {"FUTHARK": "/absent", "CC": "/absent", "PYFUTHARK_CACHE": f"{__file__}/cache"}
    result = CliRunner().invoke(main, ["doctor"], env=broken)
    assert result.exit_code == 1
    problems = [line.split()[0] for line in result.output.splitlines() if "PROBLEM" in line]
    assert problems == ["Futhark", "C", "Cache"]
