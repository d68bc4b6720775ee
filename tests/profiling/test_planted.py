"""The faults of examples/faults.fut, through the real probe. None of these depends on speed."""

from pathlib import Path

import numpy as np
import pytest

import pyfuthark as pf
from benchmarks.remedies import REMEDIES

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
