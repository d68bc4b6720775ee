from pathlib import Path

from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.cli.main import main
from pyfuthark.decomposition import kernel

MATRIX = str(Path(__file__).parents[2] / "examples" / "expression.tsv")


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", *arguments], catch_exceptions=False)


def test_without_a_file_the_matrix_is_called_simulated():
    result = verify("--top", "200")
    assert result.exit_code == 0
    assert "Simulated" in result.stdout
    assert "agrees with NumPy" in result.stdout


def test_a_file_is_read_and_decomposed_as_the_options_say():
    result = verify(MATRIX, "--samples-in-rows", "--no-quantile", "--scale", "-k", "3")
    assert result.exit_code == 0
    assert "expression.tsv: 500 samples x 24 features" in result.stdout
    assert "target" not in result.stdout


def test_the_filter_filling_and_reading_flags_apply(tmp_path):
    x = pf.read_matrix(MATRIX)
    x.iloc[::5, ::7] = -99
    x.T.to_csv(path := tmp_path / "gaps.csv")
    flags = ["--na", "-99", "--exclude", "sim_2*", "--min-value", "7", "--min-samples", "50%"]
    assert verify(str(path), *flags).exit_code == 2
    result = verify(str(path), *flags, "--missing", "mean")
    assert result.exit_code == 0
    assert "19 samples" in result.stdout


def test_a_wrong_result_exits_with_1(monkeypatch):
    fit = kernel.fit
    monkeypatch.setattr(kernel, "fit", lambda x, *a, **k: fit(x * (1 + 1e-6), *a, **k))
    result = verify(MATRIX)
    assert result.exit_code == 1
    assert "MISMATCH" in result.stdout


def test_an_error_is_not_a_mismatch():
    assert verify("absent.tsv").exit_code == 2
    assert verify("--decimal", ",").exit_code == 2
