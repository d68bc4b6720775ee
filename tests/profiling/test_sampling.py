"""Time by line. Each test calls until it has enough samples, and then asks only where they fell."""

import ctypes
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import pyfuthark as pf
from pyfuthark.binding.program import build_of, context_of
from pyfuthark.binding.recording import ticking
from pyfuthark.toolchain.compilers.versions import is_before
from pyfuthark.toolchain.cpu import is_linux_x86_64

SAMPLED = Path(__file__).parent.parent / "programs" / "sampled.fut"
COSTLY, WAVY, SHUFFLED, CROWDED, REGROWN = 6, 9, 23, 26, 34
ENOUGH = 200
TICK_NS = 503_003

pytestmark = pytest.mark.skipif(not is_linux_x86_64(), reason="sampling needs Linux on x86-64")


@pytest.fixture(scope="module")
def program(futhark):
    if is_before(futhark.version, "0.25.32"):
        pytest.skip("this compiler gives no source locations")
    with pf.load(SAMPLED, threads=2) as loaded:
        yield loaded


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(ticking.shared_signal, "tick_ns", lambda _: TICK_NS)


def sampled(entry, *arguments):
    with pf.profile(max_events=0) as profile:
        for _ in range(2000):
            entry(*arguments)
            if profile.recording.tables["ticks"]["samples"].sum() >= ENOUGH:
                break
    assert profile.lines["samples"].sum() >= ENOUGH
    return profile


def share(profile, **where):
    samples = profile.samples
    chosen = np.logical_and.reduce([samples[key].isin([value]) for key, value in where.items()])
    return samples["samples"][chosen].sum() / samples["samples"].sum()


def caught_signals():
    return re.search(r"SigCgt:\s*(\w+)", Path("/proc/self/status").read_text())[1]


def timers():
    listing = Path("/proc/self/timers")
    return listing.read_text() if listing.exists() else ""


def test_a_fused_task_is_told_apart_by_line(program):
    profile = sampled(program.costs, 100, 100_000)
    assert share(profile, line=COSTLY, activity="compute", serial=False) > 0.9
    assert profile.tasks["hottest_line"].tolist() == [f"sampled.fut:{COSTLY}"]
    row = profile.lines.set_index("line").loc[COSTLY]
    assert row["work_ns"] == 0
    assert row["text"].startswith("loop x for")
    assert row["sampled_ns"] == row["samples"] * TICK_NS
    assert profile.lines["sampled_ns"].sum() == profile.samples["sampled_ns"].sum()


def test_libm_is_charged_to_the_line_that_calls_it(program):
    profile = sampled(program.waves, 100, 10_000)
    assert share(profile, line=WAVY) > 0.95
    assert share(profile, activity="library") > 0.3


@pytest.mark.exhaustive
@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_gcc_gives_lines_too(program, monkeypatch):
    monkeypatch.setenv("CC", "gcc")
    with pf.load(SAMPLED, threads=2) as other:
        assert share(sampled(other.waves, 100, 10_000), line=WAVY) > 0.9


def test_serial_code_has_lines_and_idle_workers_have_none(program):
    profile = sampled(program.alone, 10_000_000)
    assert share(profile, line=COSTLY, serial=True) > 0.9
    assert profile.samples["task"].isna()[0]


def test_memcpy_is_charged_to_the_line_that_calls_it(program):
    rows = np.ones((8, 20_000))
    profile = sampled(program.shuffled, 5000, rows)
    assert share(profile, line=SHUFFLED, activity="copy") > 0.6


def test_the_allocator_is_charged_to_the_line_that_calls_it(program):
    assert share(sampled(program.regrown, 500_000), line=REGROWN, activity="allocation") > 0.2


def test_atomics_are_told_from_other_work(program, monkeypatch):
    # With more bins than values, the threads share one histogram.
    profile = sampled(program.crowded, 100_000, 100_001)
    assert share(profile, line=CROWDED, activity="atomic") > share(profile, serial=False) / 3
    assert share(sampled(program.costs, 100, 100_000), activity="atomic") == 0


def test_page_faults_are_counted_and_told_from_other_work(program, monkeypatch):
    def fill_fresh_memory():  # which is at best in pages of 2 MiB
        context_of(program).tidy()
        ctypes.CDLL(None).malloc_trim(0)
        program.filled(5_000_000)

    monkeypatch.setattr(context_of(program), "kept_bytes", 0)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    profile = sampled(fill_fresh_memory)
    in_process = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
    assert 15 * len(profile.calls) <= profile.tasks["page_faults"].sum() <= in_process
    assert share(profile, activity="page_fault") > 0.1


def test_without_sampling_nothing_is_sampled(program):
    with pf.profile(sampling=False) as profile:
        program.costs(100, 100_000)
    assert profile.samples.empty
    assert profile.lines["sampled_ns"].sum() == 0
    assert profile.tasks["page_faults"].isna().all()


def test_no_timer_or_handler_outlives_a_call(program):
    before = caught_signals(), timers()
    with pf.profile():
        program.costs(100, 100_000)
        assert (caught_signals(), timers()) == before
        with pytest.raises(pf.FutharkError):
            program.failing([1.0], 7)
        assert (caught_signals(), timers()) == before


@pytest.fixture
def handling():
    """Handles signals as a user's program might, and lists those that arrive."""
    received, before = [], {}

    def handle(numbers):
        for number in numbers:
            before[number] = signal.signal(number, lambda number, _: received.append(number))
        return received

    yield handle
    for number, handler in before.items():
        signal.signal(number, handler)


def test_the_users_signals_stay_the_users(program, handling):
    received = handling([signal.SIGPROF, *range(signal.SIGRTMAX - 3, signal.SIGRTMAX + 1)])
    assert share(sampled(program.costs, 100, 100_000), line=COSTLY) > 0.9
    assert received == []
    signal.raise_signal(signal.SIGRTMAX - 1)
    assert received == [signal.SIGRTMAX - 1]


def test_with_no_signal_to_spare_a_note_says_so(program, handling):
    received = handling(range(signal.SIGRTMIN, signal.SIGRTMAX + 1))
    with pf.profile() as profile:
        program.costs(100, 100_000)
    assert (received, len(profile.samples), len(profile.tasks)) == ([], 0, 1)
    assert ticking.NO_TIMER in profile.notes


def test_on_another_system_a_note_says_so(program, monkeypatch):
    monkeypatch.setattr(ticking, "is_linux_x86_64", lambda: False)
    with pf.profile() as profile:
        program.costs(100, 100_000)
    assert (len(profile.samples), len(profile.tasks)) == (0, 1)
    assert any("only on Linux on x86-64" in note for note in profile.notes)


def test_line_tables_change_no_instruction_and_are_missed_with_a_note(program, monkeypatch):
    def instructions(loaded):
        with (build_of(loaded).directory / "library.so").open("rb") as file:
            return ELFFile(file).get_section_by_name(".text").data()

    monkeypatch.setenv("PYFUTHARK_CFLAGS", os.environ.get("PYFUTHARK_CFLAGS", "") + " -g0")
    with pf.load(SAMPLED, threads=2) as plain, pf.profile() as profile:
        plain.costs(100, 1000)
    assert instructions(plain) == instructions(program)
    assert any("without line tables" in note for note in profile.notes)


def test_threads_sample_different_libraries_at_once(program, counted):
    before, shares = caught_signals(), []
    other = threading.Thread(
        target=lambda: shares.append(share(sampled(program.waves, 100, 10_000), line=WAVY))
    )
    other.start()
    with pf.profile(max_events=0) as profile:
        while other.is_alive():
            counted.repeated(100, np.arange(3000))
    assert shares[0] > 0.95
    assert set(profile.samples["program"]) <= {"counted.fut"}
    assert caught_signals() == before


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_during_a_sampled_call_can_sample(program):
    before, stop = caught_signals(), threading.Event()

    def keep_calling():
        with pf.profile(max_events=0):
            while not stop.is_set():
                program.costs(100, 100_000)

    busy = threading.Thread(target=keep_calling)
    busy.start()
    try:
        while caught_signals() == before and busy.is_alive():
            pass
        if (child := os.fork()) == 0:
            sound = False
            try:
                signal.alarm(120)
                tidy = caught_signals() == before
                sound = tidy and share(sampled(program.waves, 100, 10_000), line=WAVY) > 0.95
            finally:
                os._exit(not sound)
    finally:
        stop.set()
        busy.join()
    assert os.waitpid(child, 0)[1] == 0


def test_a_built_library_is_sampled_with_no_tool(program, tmp_path):
    moved = shutil.copytree(build_of(program).directory, tmp_path / "moved")
    code = """
import sys, pathlib, pyfuthark as pf
from pyfuthark.binding.library import open_library
from pyfuthark.binding.program import Program
from pyfuthark.toolchain.artifact import open_build
sys.modules["elftools"] = sys.modules["ziglang"] = None
program = Program(open_library(open_build(pathlib.Path(sys.argv[1]))), 1)
with pf.profile() as profile:
    program.costs(100, 1_000_000)
print(profile.tasks["hottest_line"].item())
"""
    environment = os.environ | {"PATH": ""}
    said = subprocess.check_output([sys.executable, "-c", code, moved], env=environment, text=True)
    assert said == f"sampled.fut:{COSTLY}\n"
