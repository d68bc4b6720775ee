"""Each scenario passes, and fails on a copy of pyfuthark that has its cure taken out."""

import linecache
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pyfuthark
from pyfuthark.toolchain.compilers.versions import is_before

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="counts threads as Linux does")

SCENARIOS = Path(__file__).with_name("hazard_scenarios.py")

CONTEXT = "binding/context.py"
PRIMITIVES = "binding/values/primitives.py"
ERRORS = "toolchain/runtime/guard/errors.h"
GUARDING = "toolchain/runtime/guarding.py"
REPAIRS = "toolchain/runtime/repairs.py"

NO_RESET = (ERRORS, "scheduler->error = 0;", "")
STOCK_ALLOCATOR = [
    ("toolchain/runtime/guard/memory.h", "#define memblock_alloc pf_guard_alloc", ""),
    ("toolchain/runtime/probe/memory.h", "pf_guard_alloc(", "memblock_alloc("),
]
STOCK_DIVISION = ("toolchain/runtime/splice.py", '"guard/division.h",', "")
NO_REPAIR = (CONTEXT, "os.register_at_fork(after_in_child=_repair_all)", "")
NO_WATCH = (CONTEXT, "pointer, _stopping_signals()", "pointer, False")
STOCK_SCAN = (GUARDING, ", _leave_failed_scan)", ", str)")
STOCK_RECURSION = (GUARDING, "return _watch_recursion(program)", "return program")

# scenario: the edits (file, text, replacement) that take its cure out
CURES = {
    "bad_index": [NO_RESET, ("toolchain/runtime/guard/calls.h", "ctx->scheduler.error = 0;", "")],
    "bad_index_through_futhark_ffi": [NO_RESET],
    "failure_among_allocations": STOCK_ALLOCATOR,
    "results_in_a_parallel_loop": [(GUARDING, ", _count_results)", ", str)")],
    "shared_between_threads": [("binding/program.py", "with context.lock:", "if True:")],
    "huge_array": STOCK_ALLOCATOR,
    "negative_size": STOCK_ALLOCATOR,
    "smallest_over_minus_one": [STOCK_DIVISION],
    "unchecked_division_by_zero": [STOCK_DIVISION],
    "fork": [NO_REPAIR],
    "fork_during_a_call": [NO_REPAIR],
    "ctrl_c": [NO_WATCH],
    "ctrl_c_beside_another_program": [(CONTEXT, "== _main_thread", "")],
    "ctrl_c_with_own_handler": [(CONTEXT, "is handler)", "is not None)")],
    "growing_sizes": [(CONTEXT, "KEPT_BYTES = 256 << 20", "KEPT_BYTES = 1 << 60")],
    "one_usable_core": [("toolchain/cpu.py", "return min([allowed or 1, *_quotas()])", "return 2")],
    "too_many_threads": [(CONTEXT, "self._require_threads()", "pass")],
    "close_ends_workers": [(CONTEXT, "pf_guard_set_threads(self.pointer, 1)", "pf_guard_free")],
    "value_and_context_in_one_cycle": [
        (
            "binding/values/opaque.py",
            "= (context, codec.free, handle)",
            "= (codec, context.pointer, handle)",
        ),
        (
            "binding/values/opaque.py",
            "context.discard(free, handle)",
            "context.free(free, handle)",
        ),
    ],
    "result_outlives_its_argument": [
        (PRIMITIVES, "return argument\n", "return ffi.buffer(ffi.cast('char *', start), size)\n")
    ],
    "argument_inside_a_record": [
        (PRIMITIVES, "self.library.lib.pf_guard_lend(handle, references)", "")
    ],
    "consumed_argument": [(PRIMITIVES, "if consumed or ", "if ")],
    "ctrl_c_in_scans": [STOCK_SCAN],
    "division_by_zero_in_scans": [STOCK_SCAN],
    "failure_under_a_lock": [(GUARDING, ", _release_locks)", ", str)")],
    "no_rows": [(REPAIRS, "if (nsubtasks > 0) ", "")],
    "many_threads_on_array_operands": [
        ("toolchain/runtime/probe/split.h", "COMBINED_PARTS 256", "COMBINED_PARTS 1024")
    ],
    "deep_recursion": [STOCK_RECURSION],
    "ctrl_c_in_recursion": [STOCK_RECURSION],
}

HANGS_IN = "SIGALRM.*"
CRASHES_IN = "SIG(SEGV|ABRT|BUS).*"
FAILS_AT = "exit 1\n.*"

# scenario: what happens without its cure, as `ending_of` gives it
SYMPTOMS = {
    "bad_index": FAILS_AT + "check_good_call.*lookup was stopped",
    "bad_index_through_futhark_ffi": CRASHES_IN + r"theirs.lookup\(TABLE, KEYS\)",
    "failure_among_allocations": FAILS_AT + "MemoryError: Failed to allocate.*out of bounds",
    "results_in_a_parallel_loop": f"({CRASHES_IN}|{FAILS_AT})(first_stirred|resident)",
    "shared_between_threads": f"({CRASHES_IN}|{FAILS_AT})check_(good|bad)_call",
    "huge_array": CRASHES_IN + "prog.ones",
    "negative_size": FAILS_AT + "Negative allocation",
    "smallest_over_minus_one": r"SIGFPE.*divide\(smallest",
    "unchecked_division_by_zero": r"SIGFPE.*\(1, 0, ",
    "fork": FAILS_AT + r"thread_count\(\) == alone \+ 1",
    "fork_during_a_call": f"({HANGS_IN}|{FAILS_AT})check_in_child",
    "ctrl_c": HANGS_IN + "interrupt_after",
    "ctrl_c_beside_another_program": f"{HANGS_IN}interrupt_after|.*rounds was stopped",
    "ctrl_c_with_own_handler": FAILS_AT + "rounds was stopped",
    "growing_sizes": FAILS_AT + r"resident\(\) - before",
    "one_usable_core": FAILS_AT + "pinned.threads",
    "too_many_threads": r"exit [1-9].*Failed to create worker",
    "close_ends_workers": HANGS_IN + r"wait_for_threads\(before\)",
    "value_and_context_in_one_cycle": CRASHES_IN + "gc.collect",
    "result_outlives_its_argument": f"({CRASHES_IN}|{FAILS_AT})result.sum",
    "argument_inside_a_record": CRASHES_IN + "prog.unbox",
    "consumed_argument": FAILS_AT + r"mine\[0\]",
    "ctrl_c_in_scans": HANGS_IN + "interrupt_after",
    "division_by_zero_in_scans": HANGS_IN + r"entry\(1, rounds",
    # In the failing call, if another thread wants the lock then, or else in the next.
    "failure_under_a_lock": HANGS_IN + r"prog.locked\(",
    "no_rows": HANGS_IN + "prog.close",
    "many_threads_on_array_operands": CRASHES_IN + "crowded",
    "deep_recursion": CRASHES_IN + r"entry\(argument\)",
    "ctrl_c_in_recursion": HANGS_IN + "prog.wide",
}

# Scenarios that do not use failures.fut: their program, and the first Futhark with their hazard.
ELSEWHERE = {
    "ctrl_c_in_scans": ("waits.fut", "0.25.35"),
    "division_by_zero_in_scans": ("waits.fut", "0.25.35"),
    "failure_under_a_lock": ("waits.fut", "0"),
    "no_rows": ("waits.fut", "0"),
    "many_threads_on_array_operands": ("waits.fut", "0"),
    "deep_recursion": ("recursive.fut", "0.27.1"),
    "ctrl_c_in_recursion": ("recursive.fut", "0.27.1"),
}


@pytest.fixture(params=CURES)
def scenario(request, futhark):
    if request.param in ELSEWHERE and is_before(futhark.version, ELSEWHERE[request.param][1]):
        pytest.skip(f"Futhark {futhark.version} does not have this hazard")
    return request.param


def play(scenario, patience, **environment):
    program = ELSEWHERE[scenario][0] if scenario in ELSEWHERE else "failures.fut"
    done = subprocess.run(
        [sys.executable, SCENARIOS, scenario, program],
        # glibc then overwrites what is freed, so that a use after free shows.
        env={**os.environ, "MALLOC_PERTURB_": "165", "PATIENCE": str(patience), **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.stdout.startswith("loaded"), done.stderr
    return done


def test_python_survives(scenario):
    done = play(scenario, patience=120)
    assert done.returncode == 0, done.stderr


@pytest.mark.exhaustive
def test_its_symptom_returns_without_the_cure(scenario, tmp_path):
    package = shutil.copytree(Path(pyfuthark.__file__).parent, tmp_path / "pyfuthark")
    for name, cure, instead in CURES[scenario]:
        text = (package / name).read_text()
        assert cure in text
        (package / name).write_text(text.replace(cure, instead))
    patience = 6 if HANGS_IN in SYMPTOMS[scenario] else 120
    done = play(scenario, patience, PYTHONPATH=str(tmp_path))
    assert re.match(SYMPTOMS[scenario], ending_of(done), re.DOTALL), ending_of(done)


def ending_of(done):
    """How a scenario ended, the statements that it was in, and all that it printed."""
    status = done.returncode
    lines = re.findall(r'scenarios\.py", line (\d+)', done.stderr)
    statements = [linecache.getline(str(SCENARIOS), int(line)).strip() for line in lines]
    ending = signal.Signals(-status).name if status < 0 else f"exit {status}"
    return "\n".join([ending, *statements, done.stderr])
