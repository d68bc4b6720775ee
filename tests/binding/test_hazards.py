"""Each scenario passes, and fails on a copy of pyfuthark that has its cure taken out."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyfuthark

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="counts threads as Linux does")

CONTEXT = "binding/context.py"
PRIMITIVES = "binding/primitives.py"
ERRORS = "toolchain/c/guard_errors.h"

NO_RESET = (ERRORS, "scheduler->error = 0;", "")
STOCK_ALLOCATOR = ("toolchain/c/guard_memory.h", "#define memblock_alloc pf_guard_alloc", "")
STOCK_DIVISION = ("toolchain/splice.py", '"guard_division.h",', "")
NO_REPAIR = (CONTEXT, "os.register_at_fork(after_in_child=_repair_all)", "")
NO_WATCH = (CONTEXT, "self.pointer, _ctrl_c_raises_here()", "self.pointer, False")

# scenario: the edits (file, text, replacement) that take its cure out
CURES = {
    "bad_index": [NO_RESET, ("toolchain/c/guard_calls.h", "ctx->scheduler.error = 0;", "")],
    "bad_index_through_futhark_ffi": [NO_RESET],
    "failure_among_allocations": [STOCK_ALLOCATOR],
    "results_in_a_parallel_loop": [("toolchain/splice.py", "map(_count_results,", "map(str,")],
    "shared_between_threads": [("binding/calling.py", "with context.lock, ", "with ")],
    "huge_array": [STOCK_ALLOCATOR],
    "negative_size": [STOCK_ALLOCATOR],
    "smallest_over_minus_one": [STOCK_DIVISION],
    "unchecked_division_by_zero": [STOCK_DIVISION],
    "fork": [NO_REPAIR],
    "fork_during_a_call": [NO_REPAIR],
    "ctrl_c": [NO_WATCH],
    "ctrl_c_beside_another_program": [(CONTEXT, "return on_main_thread and ", "return ")],
    "ctrl_c_with_own_handler": [(CONTEXT, "is signal.default_int_handler", "is not None")],
    "growing_sizes": [(CONTEXT, "KEPT_BYTES = 256 << 20", "KEPT_BYTES = 1 << 60")],
    "one_usable_core": [(CONTEXT, "return _cores_under(affinity)", "return 2")],
    "too_many_threads": [(CONTEXT, "self._require_threads()", "pass")],
    "close_ends_workers": [(CONTEXT, "pf_guard_set_threads(self.pointer, 1)", "pf_guard_free")],
    "value_and_context_in_one_cycle": [
        (
            "binding/opaque.py",
            "context.discard, codec.free, handle",
            "codec.free, context.pointer, handle",
        )
    ],
    "result_outlives_its_argument": [
        (PRIMITIVES, "return argument\n", "return ffi.buffer(ffi.cast('char *', start), size)\n")
    ],
    "argument_inside_a_record": [
        (PRIMITIVES, "self.library.lib.pf_guard_lend(handle, references)", "")
    ],
    "consumed_argument": [(PRIMITIVES, "if consumed or ", "if ")],
}


def play(scenario, patience, **environment):
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("hazard_scenarios.py"), scenario],
        # glibc then overwrites what is freed, so that a use after free shows.
        env={**os.environ, "MALLOC_PERTURB_": "165", "PATIENCE": str(patience), **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.stdout.startswith("loaded"), done.stderr
    return done


@pytest.mark.parametrize("scenario", CURES)
def test_python_survives(scenario):
    done = play(scenario, patience=120)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("scenario", CURES)
def test_it_fails_without_the_cure(scenario, tmp_path):
    package = shutil.copytree(Path(pyfuthark.__file__).parent, tmp_path / "pyfuthark")
    for name, cure, instead in CURES[scenario]:
        text = (package / name).read_text()
        assert cure in text
        (package / name).write_text(text.replace(cure, instead))
    done = play(scenario, patience=5, PYTHONPATH=str(tmp_path))
    assert done.returncode != 0
    assert not any(slip in done.stderr for slip in ("NameError", "SyntaxError", "AttributeError"))
