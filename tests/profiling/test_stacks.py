"""Call stacks, memory by line, and the time round a call."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.binding.recording import ticking
from pyfuthark.profiling import repeating
from pyfuthark.profiling.diagnose import Diagnosis
from pyfuthark.toolchain.compilers.versions import is_before
from pyfuthark.toolchain.cpu import is_linux_x86_64
from pyfuthark.toolchain.locations import definitions, own_link
from pyfuthark.toolchain.runtime import chains

CALLED = Path(__file__).parent.parent / "programs" / "called.fut"
LINES = {
    text.rpartition(" -- ")[2]: number
    for number, text in enumerate(CALLED.read_text().split("\n"), 1)
}
WAYS = {
    "inlined": {"churn": "churn"},
    "apart": {"relay": "relay", "wavy": "wavy"},
    "launching": {"everywhere": "everywhere", "churn": "churn"},
}

pytestmark = pytest.mark.skipif(not is_linux_x86_64(), reason="sampling needs Linux on x86-64")


@pytest.fixture(scope="module")
def program(futhark):
    if is_before(futhark.version, "0.25.32"):
        pytest.skip("this compiler gives no source locations")
    with pf.load(CALLED, threads=2) as loaded:
        yield loaded


def sampled(entry, *arguments):
    diagnosis = Diagnosis(entry, baseline=False)
    diagnosis.run(arguments, runs=1)
    return diagnosis.profile()


def stack(*labels):
    return "->".join(f"called.fut:{LINES[label]}" for label in labels)


def check_callers(program, entry):
    profile = sampled(program[entry], 64, 5000)
    shares = profile.stacks.groupby("stack")["samples"].sum() / profile.stacks["samples"].sum()
    light, heavy = (shares[stack(f"{entry} {how}", *WAYS[entry])] for how in ("light", "heavy"))
    assert light + heavy > 0.8
    assert heavy > 3 * light
    assert profile.stacks["functions"][0] == (entry, *WAYS[entry])
    assert not any("chains" in note for note in profile.notes)


@pytest.mark.parametrize("entry", WAYS)
def test_one_function_is_told_apart_by_its_callers(program, entry):
    check_callers(program, entry)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("variable", "value"), [("CC", "gcc"), ("PYFUTHARK_CFLAGS", "-fno-inline-functions")]
)
def test_whatever_the_c_compiler_inlines(program, monkeypatch, variable, value):
    if value == "gcc" and not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    monkeypatch.setenv(variable, value)
    with pf.load(CALLED, threads=2) as other:
        for entry in WAYS:
            check_callers(other, entry)


def test_functions_and_lines_count_what_they_call(program):
    profile = sampled(program.through, 64, 20_000)
    everything = profile.stacks["sampled_ns"].sum()
    assert profile.stacks["functions"][0] == ("through", "applied", "through", "churn")
    functions = profile.functions.set_index("function")
    assert functions["self_ns"].sum() == functions.loc["through", "total_ns"] == everything
    assert functions.loc["churn", "self_ns"] > 0.8 * everything
    assert functions.loc["applied", ["file", "line"]].tolist() == ["lib/helpers/helpers.fut", 3]
    line = profile.lines.set_index("line").loc[LINES["through"]]
    assert 0.8 * everything < line["total_ns"] <= everything
    assert line["sampled_ns"] < 0.1 * everything


def test_unmatched_chains_leave_lines_and_a_note(program, monkeypatch, tmp_path):
    monkeypatch.setattr(chains, "PASSES", ("--no-such-pass",))
    path = tmp_path / "short.fut"
    path.write_text(
        "def churn (n: i64) (x: f64) = loop x for _i < n do 3.7 * x * (1 - x)\n"
        "entry main (n: i64) = churn n 0.3"
    )
    with pf.load(path, threads=1) as short:
        profile = sampled(short.main, 10**6)
    assert profile.stacks["stack"][0] == "short.fut:1"
    assert ticking.NO_CHAINS.format("short.fut") in profile.notes


def test_chains_are_not_given_to_code_that_they_are_not_for():
    c_source = "FUTHARK_FUN_ATTR int futrts_f(int x)\n{\n    // a.fut:1:1-2\n    x++;\n}\n"
    dump = "Function f:\n  @ a.fut:5:1-2->a.fut:1:1-2\n"
    assert chains.with_chains(c_source, dump) == (c_source.replace("// ", "// a.fut:5:1-2->"), True)
    assert chains.with_chains(c_source, dump.replace(":1:1", ":2:1")) == (c_source, False)


def test_a_short_call_is_repeated_for_its_samples_alone(program):
    profile = pf.diagnose(program.inlined, 64, 100, runs=2)
    assert profile.stacks["samples"].sum() > 100
    assert len(profile.calls) == profile.tasks["runs"].item() == 2
    assert profile.tasks["iterations"].item() == 128
    assert 0 < profile.stacks["sampled_ns"].sum() <= profile.breakdown["work_ns"].sum()


def test_repeating_ends_though_no_sample_comes(monkeypatch):
    monkeypatch.setattr(repeating, "LONGEST_S", 0.01)
    assert repeating.repeats_of(lambda: None, 0).groups == []
    assert repeating.repeats_of(pytest.fail, repeating.ENOUGH_SAMPLES) is None


def test_each_data_set_has_its_share_of_the_events(program, monkeypatch):
    monkeypatch.setattr("pyfuthark.profiling.diagnose.MAX_EVENTS", 6)
    diagnosis = Diagnosis(program.regrown, baseline=False, sampling=False, datasets=2)
    for name in "ab":
        diagnosis.run((10, 20), runs=1, name=name)
    assert diagnosis.profile().events["dataset"].tolist() == [*"aaabbb"]


def memory_of(profile):
    lines = profile.lines.query("allocated_bytes > 1000").set_index("line")
    return lines[["allocated_bytes", "allocations", "peak_bytes"]].T.to_dict("list")


def test_memory_goes_to_the_users_line_that_makes_the_array(program):
    with pf.profile(sampling=False) as profile:
        program.held(500)
        program.held(1000)
        with pf.profile():  # a lower peak, from another recorder
            program.held(500)
    assert memory_of(profile) == {
        LINES["small"]: [16_000, 3, 8000],
        LINES["large"]: [64_000, 3, 32_000],
        LINES["result"]: [32_000, 3, 16_000],
    }
    assert profile.lines["peak_bytes"].sum() == profile.calls["peak_bytes"].max()


def test_memory_has_its_callers_in_a_function_that_was_not_inlined(program):
    with pf.profile() as profile:
        program.launching(1000, 1)
    memory = profile.stacks.groupby("stack")[["allocated_bytes", "peak_bytes"]].sum()
    for how in ("light", "heavy"):
        assert memory.loc[stack(f"launching {how}", "everywhere"), "allocated_bytes"] == 8000
    assert memory["peak_bytes"].sum() == profile.calls["peak_bytes"].item()


def test_what_was_freed_is_not_in_the_peak(program):
    with pf.profile() as profile:
        program.regrown(1000, 10)
    assert memory_of(profile) == {LINES["regrown"]: [8 * 10_045, 10, 8 * (1008 + 1009)]}


def test_a_call_knows_its_caller_and_the_time_round_it(counted, monkeypatch):
    clock = iter([10, 13, 50, 57])
    monkeypatch.chdir(Path(__file__).parent.parent)
    with pf.profile() as profile, monkeypatch.context() as patched:
        patched.setattr("time.perf_counter_ns", lambda: next(clock))
        counted.summed(np.arange(9))
    ((caller, binding_ns),) = profile.calls[["caller", "binding_ns"]].to_numpy()
    file, line = caller.split(":")
    assert file == "profiling/test_stacks.py"
    assert "counted.summed" in Path(file).read_text().split("\n")[int(line) - 1]
    assert binding_ns == 3 + 7


def test_definitions():
    source = """-- def commented
module m = { local def inner' x = "def quoted" }
def (+++) a b = a
def a <=> b = a
def (a: i32) ** (b: i32) = a
#[inline] entry main [n] 't (xs: [n]t) =
  let local x = x in xs
def constant: i32 = 1
def negative = -1
let old x = x"""
    names = ["inner'", "(+++)", "(<=>)", "(**)", "main", "constant", "negative", "old"]
    assert definitions(source) == list(zip(names, [2, 3, 4, 5, 6, 8, 9, 10], strict=True))


def test_the_users_own_link():
    assert own_link("a.fut:1->b.fut:2->../lib/x/y.fut:3") == ("b.fut", 2)
    assert own_link("lib/y.fut:3->lib/y.fut:4") == ("lib/y.fut", 3)
    assert own_link("") is None
