"""`script input` cases, and the names of data sets."""

from pathlib import Path

import futhark_data
import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.arguments.datasets import datasets_for, input_files
from pyfuthark.arguments.scripts import run_script

PROGRAM = Path(__file__).parent.parent / "programs" / "checked.fut"


@pytest.fixture(scope="module")
def program():
    with pf.load(PROGRAM, threads=1) as loaded:
        yield loaded


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("(ramp 2).0", [0, 1]),
        ("let r = ramp 3i64 let xs = r.0 in xs[2] -- the last", 2),
        ("stretch {xs = [1f32, -2e-1], factor = 1e1}", [10, -2]),
        ("(compound (3, [1, 2])).scaled", [3, 6]),
        ("pick empty([0]i64)", []),
        ("(-f32.inf, true, 0x10)", [-np.inf, 1, 16]),
        ('let (n, xs) = $loaddata "two.in" in stretch {factor = n, xs = xs}', [2, 4]),
        ('stretch {factor = $restore "f32" "one.in", xs = [1]}', [2]),
        ('(compound ($restore "(i32, []i32)" "pair.in")).scaled', [3, 6]),
        ('$loadbytes "two.in"', list(b"2f32 [1f32, 2]")),
    ],
)
def test_a_script_has_its_value(program, script, value, tmp_path):
    (tmp_path / "two.in").write_text("2f32 [1f32, 2]")
    (tmp_path / "one.in").write_bytes(futhark_data.dumpb(np.float32(2)))
    (tmp_path / "pair.in").write_text("3 [1, 2]")
    assert np.array(run_script(script, program, tmp_path)).tolist() == value


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("absent 1", "absent is no entry point"),
        ('$loadimg "a.png"', "nor one of"),
        ("$loaddata 1", "name in quotes"),
        ('$restore "banana" "/dev/null"', "takes or gives a banana"),
        ('$restore "(i32, []i32)" "/dev/null"', "does not hold one"),
        ("ramp 1 2", "takes 1 argument"),
        ("ramp (1", "expected ,"),
        ("pick [1, 2", "expected ]"),
        ("let (a, b, c) = ramp 1 in a", "does not match"),
        ("(ramp 1).x", "no field x"),
        ("", "not the end"),
    ],
)
def test_a_bad_script_is_refused_with_its_cause(program, script, cause, tmp_path):
    with pytest.raises(ValueError, match=f"(?s)in the script.*{cause}"):
        run_script(script, program, tmp_path)


def test_script_cases_are_data_sets_and_no_two_share_a_name(program, tmp_path):
    source = tmp_path / "cases.fut"
    source.write_text(
        "-- ==\n-- entry: sums\n-- script input @ make.script\n"
        '-- script input { $loaddata "absent.in" }\n-- input { [1f32] }\n-- input { [1f32] }\n'
    )
    (tmp_path / "make.script").write_text('$loaddata "xs.in"')
    (tmp_path / "xs.in").write_text("[5f32]")
    with pytest.warns(pf.Notice, match=r"absent\.in is missing"):
        found = datasets_for(program.sums, source, [])
    assert [(dataset.name, dataset.arguments[0].tolist()) for dataset in found] == [
        ("make.script", [5]),
        ("[1f32]", [1]),
        ("[1f32] (2)", [1]),
    ]
    assert tmp_path / "xs.in" in input_files(program, source, [])
