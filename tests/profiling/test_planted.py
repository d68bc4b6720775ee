"""The faults of examples/faults.fut, through the real probe. None of these depends on speed."""

import time
from pathlib import Path

import numpy as np
import pytest

import pyfuthark as pf
from benchmarks.remedies import REMEDIES
from pyfuthark.binding.program import build_of
from pyfuthark.toolchain.cpu import is_linux_x86_64

FAULTS = Path(__file__).parent.parent.parent / "examples" / "faults.fut"
LINES = FAULTS.read_text().splitlines()
MATRIX = np.random.default_rng(0).random((600, 600))


@pytest.fixture
def faults():
    with pf.load(FAULTS, threads=2) as program:
        yield program


@pytest.fixture
def scans_in_blocks(futhark):
    return tuple(map(int, futhark.version.split("."))) >= (0, 25, 35)


def profiled(entry, *arguments):
    entry(*arguments)
    with pf.profile() as profile:
        entry(*arguments)
        entry(*arguments)
    return profile


def found(cause, entry, *arguments):
    findings = profiled(entry, *arguments).findings
    return list(findings[findings["cause"] == cause].itertuples())


def line_of(text):
    (number,) = (number for number, line in enumerate(LINES, start=1) if text in line)
    return f"faults.fut:{number}"


@pytest.mark.parametrize(
    ("entry", "arguments"),
    [
        ("triangle", (101,)),
        ("thirds", (1000,)),
        ("amdahl", (30,)),
        ("means", (MATRIX[:5],)),
        ("lonely", (1,)),
        ("fused_scan", (100, 3)),
        ("long_scan", (100,)),
        ("crumbs", (20,)),
        ("rings", (3, MATRIX[:3])),
        ("table", (7,)),
        ("padded", (3, MATRIX[0])),
        ("columns", (MATRIX[:50, :50],)),
        ("gradient", (1000, MATRIX[0, :4])),
        ("hot_bins", (np.arange(100) % 3,)),
        ("growing", (10, 5)),
        ("stored", (100,)),
        ("product", (MATRIX[:3, :20], MATRIX[:20, :5])),
        ("spread", (MATRIX[0],)),
        ("typed", (MATRIX[0, :3], np.arange(600, dtype=np.int32) % 3, MATRIX[1])),
        ("windowed", (MATRIX[:5],)),
        ("skew", (MATRIX[0],)),
    ],
)
def test_a_cured_twin_gives_the_same_result(faults, entry, arguments):
    np.testing.assert_allclose(faults[f"{entry}_cured"](*arguments), faults[entry](*arguments))


def test_the_benchmark_races_every_twin(faults):
    twins = {name.removesuffix("_cured") for name in faults if name.endswith("_cured")}
    assert twins <= {remedy.entry for remedy in REMEDIES.values()}


def test_one_long_iteration(faults):
    (finding,) = found("too_few_iterations", faults.lonely, 1)
    assert "Iterations a run: 1. Threads: 2." in finding.evidence
    assert not found("too_few_iterations", faults.lonely_cured, 1)


def test_a_sequential_loop_and_its_line(faults):
    (finding,) = found("serial", faults.amdahl, 4000)
    assert "in 2 calls between" in finding.evidence
    assert finding.hot_line == line_of("f64.sqrt (3 * x + 1)")
    assert f"on its hottest line, {finding.hot_line}" in finding.evidence


def test_tiny_tasks_that_never_ran_in_parts(faults):
    findings = profiled(faults.crumbs, 20_000).findings
    assert "imbalance" not in set(findings["cause"])
    assert "sequential]" not in "".join(findings["advice"])
    assert "combining" not in "".join(findings["evidence"])
    assert "40,000 loops in 2 calls" in findings.query("cause == 'fine_grain'")["evidence"].item()


def test_a_returned_transpose_is_a_copy_even_on_one_thread(faults):
    (finding,) = found("copy", faults.flip, np.zeros((1500, 1500)))
    assert "2,250,000 elements a run, 2 runs in 2 calls" in finding.evidence
    assert "compiler inserted" not in finding.evidence


def test_a_concatenation_has_its_line(faults):
    (finding,) = found("copy", faults.padded, 10, np.zeros(500_000))
    assert finding.location.startswith(line_of("[0] ++ xs"))


def test_an_inserted_transpose_is_named_with_its_array_and_read(faults):
    finding, *_ = found("copy", faults.columns, MATRIX)
    read = line_of("grid[i, j]")
    assert f"inserted a transpose of `grid`, for the read at {read}." in finding.evidence
    assert finding.location.startswith(read)
    assert "(flatten grid)[" in finding.advice
    cured = found("copy", faults.columns_cured, MATRIX)
    assert not [finding for finding in cured if "inserted" in finding.evidence]


def of_one_thread(entry, *arguments):
    """Samples come with time, so it is called until there are enough."""
    if not is_linux_x86_64():
        pytest.skip("sampling needs Linux on x86-64")
    entry(*arguments)
    with pf.profile() as profile:
        began = time.process_time()
        while time.process_time() - began < 0.15:
            entry(*arguments)
    return list(
        profile.findings.query("cause in ['strided', 'scalar_loop', 'library']").itertuples()
    )


@pytest.mark.parametrize(
    ("remedy", "text", "evidence", "advice"),
    [
        ("swap_loops", "(transpose b)) a", "reads `b` a whole row further on", "Swap the loops"),
        ("reduce", "for y in xs do sum +", "reorder floating-point", "`f32.sum (map f xs)`"),
        ("unsafe", "(x - y) charges[kind]", "early exit", "`#[unsafe]`"),
        ("tabulate", "row[j] * f64.cos", "maths library (`cos`)", "once, outside the loop"),
        ("multiply", "(** 3)", "maths library (`**`)", "`x * x * x`"),
    ],
)
def test_a_slow_loop_is_explained_and_its_twin_is_not(faults, remedy, text, evidence, advice):
    remedy = REMEDIES[remedy]
    if remedy.cause == "scalar_loop" and "clang" not in build_of(faults).c_compiler:
        pytest.skip("only clang says why a loop is not vectorised")
    arguments = remedy.arguments()
    (finding,) = of_one_thread(faults[remedy.entry], *arguments)
    assert finding.cause == remedy.cause
    assert line_of(text) in finding.stack.split("->")
    assert evidence in finding.evidence
    assert advice in finding.advice
    assert not of_one_thread(faults[f"{remedy.entry}_cured"], *arguments)


def test_a_chain_of_dependent_steps_is_no_fault(faults):
    assert not of_one_thread(faults.even, 2000)


def test_a_walk_down_columns_keeps_its_finding_when_saved(shared, tmp_path):
    with pf.load(shared / "cases/programs/column_walk.fut", threads=2) as program:
        a, b = np.ones((128, 512), np.float32), np.ones((512, 1024), np.float32)
        assert not of_one_thread(program.cured, a, b)
        profiled(program.main, a, b).save(tmp_path / "walk.pfprof")
    finding = pf.load_profile(tmp_path / "walk.pfprof").findings.iloc[0]
    assert (finding["cause"], finding["hot_line"]) == ("strided", "column_walk.fut:4")


def test_a_short_scan_is_one_block_where_scans_have_blocks(faults, scans_in_blocks):
    findings = found("too_few_iterations", faults.fused_scan, 1000, 1000)
    assert ["opaque (map f xs)" in finding.advice for finding in findings] == [
        True
    ] * scans_in_blocks
    assert not (scans_in_blocks and found("imbalance", faults.fused_scan, 1000, 1000))


def test_the_compiler_s_atomics_are_known_without_samples(faults):
    def has_atomics(entry):
        profile = profiled(entry, 100, MATRIX[0, :4])
        ran = set(profile.tasks["name"])
        (program,) = profile.recording.programs
        return any(site["traits"].get("atomics") for site in program.sites if site["name"] in ran)

    assert has_atomics(faults.gradient)
    assert not has_atomics(faults.padded)


def test_diff_pairs_a_copy_with_itself_and_not_with_another(faults):
    def copies(before, after):
        return pf.compare(before, after).query("kind == 'copy'")["verdict"]

    padded, columns = profiled(faults.padded, 2, MATRIX[0]), profiled(faults.columns, MATRIX)
    assert set(copies(padded, padded)) == {"same"}
    assert set(copies(padded, columns)) == {"added", "removed"}
