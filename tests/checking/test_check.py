import platform
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from pyfuthark.checking.cases import check
from pyfuthark.checking.differences import AS_COMPUTED, AS_WRITTEN, first_difference, leaves
from pyfuthark.checking.patterns import matches
from pyfuthark.cli.check import command
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler
from pyfuthark.toolchain.compilers.versions import is_before
from pyfuthark.toolchain.cpu import V3, cpu_level
from pyfuthark.toolchain.runtime import repairs

PROGRAM = Path(__file__).parent.parent / "programs" / "checked.fut"

ROW_BINS = """\
-- ==
-- input { [0i64, 1, 1, 0, 1, 1] [[1, 2], [3, 4], [5, 6], [7, 8], [9, 10], [11, 12]] }
def add [w] (a: [w]i32) (b: [w]i32) = loop s = copy a for i < w do s with [i] = s[i] + b[i]
entry main [n] [w] (is: [n]i64) (rows: [n][w]i32) = hist add (replicate w 0) 2 is rows
"""


def run(*arguments):
    return CliRunner().invoke(command, [*map(str, arguments)])


def only_verdict(entry, *inputs, **options):
    (verdict,) = check(PROGRAM, inputs, entry=entry, threads=(1, 2, 3), **options)
    return verdict


@pytest.fixture(scope="module")
def verdicts():
    found = check(PROGRAM, threads=(1, 2, 3))
    return {verdict.case.partition(" ")[2].strip("'"): verdict for verdict in found}


def test_each_case_gets_the_verdict_in_its_name(verdicts):
    assert len(verdicts) == 15
    assert {name: verdict.outcome for name, verdict in verdicts.items()} == {
        name: name.partition(":")[0] for name in verdicts
    }


@pytest.mark.parametrize(
    ("case", "remark"),
    [
        ("wrong: element", "on 1, 2 and 3 threads, against the expected output: result.0[2] is 6"),
        ("wrong: element", "it agrees with `futhark c`"),
        ("wrong: shape", "result.0 is of type [1]f32, not [2]f32"),
        ("wrong: no error", "should fail"),
        ("wrong: other error", "not with 'division': Index [5]"),
        ("wrong: error", "it fails: Index [5]"),
        ("skipped: file", "absent.in is missing"),
        ("not checked: type", "argument xs"),
    ],
)
def test_a_remark_says_what_is_wrong(verdicts, case, remark):
    assert remark in verdicts[case].remarks[0]


def test_a_result_that_depends_on_the_threads_is_wrong_on_those_that_differ():
    verdict = only_verdict("difference", "[1, 2, 4, 8, 16, 32]")
    assert verdict.outcome == "wrong"
    assert "against `futhark c`: result is " in verdict.remarks[-1]
    assert "3 threads" in verdict.remarks[-1]


def test_a_crash_and_a_hang_are_verdicts():
    crash = only_verdict("wild", f"[{2**50}]", safe=False)
    assert (crash.outcome, "it crashed with SIG" in crash.remarks[0]) == ("wrong", True)
    hang = only_verdict("endless", str(10**18), timeout=0.1)
    assert hang.remarks[0] == "on 1, 2 and 3 threads, it gave no result in 0.1 s"


@pytest.mark.parametrize("inputs", [["2", "[1, 2]"], ["2i32 [1i32, 2]"], ["[2, [1, 2]]"]])
def test_a_tuple_is_given_whole_or_in_parts(inputs):
    assert only_verdict("compound", *inputs).outcome == "right"


def test_given_inputs_that_fail_everywhere_are_no_wrong_result():
    assert only_verdict("pick", "[7]").outcome == "not checked"
    if platform.machine() == "x86_64":  # where `futhark c` crashes on it
        assert only_verdict("inverse", "0").outcome == "not checked"


def test_the_exit_code_tells_right_from_wrong_from_unchecked():
    right = run(PROGRAM, "--dataset", "right: written", "--threads", "5")
    assert (right.exit_code, right.output.splitlines()[-1]) == (0, "1 right")
    assert run(PROGRAM, "--dataset", "wrong: element").exit_code == 1
    assert run(PROGRAM, "--dataset", "wrong: element", "--tolerance", "0.2").exit_code == 0
    assert run(PROGRAM, "--dataset", "right: written", "--tolerance", "0").exit_code == 1
    assert "nothing was checked" in str(run(PROGRAM, "--dataset", "skipped: file").exception)
    assert "1<=x<=1024" in run(PROGRAM, "--threads", "2,0").output


def test_a_program_that_must_not_compile(tmp_path):
    (tmp_path / "bad.fut").write_text("-- ==\n-- error: bool\nentry main (x: i32) : bool = x\n")
    assert run(tmp_path / "bad.fut").exit_code == 0
    (tmp_path / "bad.fut").write_text("-- ==\n-- error: bool\nentry main = absent\n")
    assert run(tmp_path / "bad.fut").exit_code == 1


@pytest.mark.exhaustive
def test_it_catches_a_histogram_of_rows_with_its_repair_taken_out(futhark, tmp_path, monkeypatch):
    if not is_before(futhark.version, "0.26.4"):
        pytest.skip(f"Futhark {futhark.version} needs no such repair")
    monkeypatch.setattr(repairs, "_lock_bins_that_are_arrays", str)
    # A name of its own keeps the unrepaired build from being taken for another program's.
    (tmp_path / "unrepaired_rows.fut").write_text(ROW_BINS)
    result = run(tmp_path / "unrepaired_rows.fut")
    assert result.exit_code == 1
    assert "against `futhark c`: result[0, 0] is " in result.output


@pytest.mark.parametrize(
    ("got", "right", "tolerance", "agree"),
    [
        ([np.nan, np.inf, -0.0], [np.nan, np.inf, 0.0], AS_COMPUTED, True),
        ([np.nan], [1.0], AS_WRITTEN, False),
        ([-np.inf], [np.inf], AS_WRITTEN, False),
        ([np.inf, 1.0], [np.inf, 2.0], AS_WRITTEN, False),
        ([-1e308], [1e308], AS_COMPUTED, False),
        ([1e-20], [2e-20], AS_COMPUTED, False),
        ([1e-12, 1.0], [0.0, 1.0], AS_COMPUTED, True),
        ([3.1416], [3.14], AS_WRITTEN, True),
        ([1000.0, 0.0], [1000.0, 1.5], AS_WRITTEN, True),
        ([-1000.0, 0.0], [-1000.0, 1.5], AS_WRITTEN, False),
        ([3.1416], [3.14], AS_COMPUTED, False),
        ([2**62], [2**62 + 1], AS_WRITTEN, False),
        (np.empty((0, 2)), np.empty((0, 3)), AS_WRITTEN, False),
    ],
)
def test_which_numbers_agree(got, right, tolerance, agree):
    difference = first_difference(list(leaves(got)), list(leaves(right)), tolerance)
    assert (difference is None) == agree


@pytest.mark.parametrize(
    ("pattern", "message", "found"),
    [
        (r"Index \[[[:digit:]]+\] out", "Index [15] out", True),
        (r"[^[:alpha:][:space:]]", "only words", False),
        (r"[]a]x[\]", "]x\\", True),
        (r"\d", "5", False),
        ("a.*b", "a\nb", True),
    ],
)
def test_an_error_is_matched_as_posix_does(pattern, message, found):
    assert matches(pattern, message) == found


def test_fused_products_are_told_from_futharks_own_rounding(tmp_path):
    if cpu_level() != V3:
        pytest.skip("this build has no instruction that fuses")
    (path := tmp_path / "squares.fut").write_text("entry main (x: f64) y = x * x - y * y")
    result = run(path, "0.1", "0.1", "--fast-math", "--threads", "1")
    assert (result.exit_code, "against `futhark c`" in result.output) == (1, True)


def test_the_interpreter_shows_a_fault_that_futhark_c_shares():
    verdict = only_verdict("unset", "[1, 2]")
    assert verdict.outcome == "wrong"
    assert "against the interpreter: result[0] is " in verdict.remarks[0]
    verdict = only_verdict("dropped", "[1, 2]")
    assert verdict.outcome == "wrong"
    assert "the interpreter fails: Index [5] out of bounds" in verdict.remarks[1]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "status"),
    [("signed_tolerance", 1), ("entry_on_the_marker", 1), ("one_seed", 0), ("posix_class", 0)],
)
def test_test_blocks_get_the_verdict_of_futhark_test(shared, name, status):
    assert run(shared / "cases" / "test_blocks" / f"{name}.fut").exit_code == status


def test_bounds_are_checked_under_unsafe_unless_that_is_turned_off():
    unsafe = PROGRAM.with_name("unsafe.fut")
    checked = run(unsafe, "--threads", 1, "--dataset", "beyond")
    assert (checked.exit_code, "it fails: Index [2] out of bounds" in checked.output) == (1, True)
    assert run(unsafe, "--threads", 1, "-e", "asserted").exit_code == 1
    assert run(unsafe, "--threads", 1, "-e", "asserted", "--no-safe").exit_code == 0


@pytest.mark.skipif("clang" not in find_c_compiler().version, reason="only clang reorders sums")
def test_a_sum_that_differs_only_by_its_order_is_right_with_a_remark(tmp_path):
    rows = f"[[16777216f32{', 1' * 200}]]"
    (path := tmp_path / "cancels.fut").write_text(
        f"-- ==\n-- input {{ {rows} }} output {{ [0f32] }}\n"
        f"-- input {{ {rows} }} output {{ [5f32] }}\n"
        "entry main (rows: [][]f32) = map (\\row -> f32.sum row - row[0]) rows\n"
    )
    by_order, otherwise = check(path, threads=(1,))
    assert (by_order.outcome, otherwise.outcome) == ("right", "wrong")
    assert "sensitive to rounding" in by_order.remarks[0]
