import gc
import pickle
import pydoc
import re
import threading
import weakref

import numpy as np
import pytest
from click.testing import CliRunner
from futhark_ffi import Futhark

import pyfuthark as pf
from pyfuthark.binding.library import Library
from pyfuthark.binding.program import Program, build_of, context_of
from pyfuthark.cli.main import main

ADD = "add (a: i32) (b: i32) : i32"


def test_signatures_are_shown_everywhere(prog):
    assert {"add", "dot", "threads"} <= set(dir(prog))
    for shown in (prog, prog.add):
        assert ADD in repr(shown)
        assert ADD in pydoc.render_doc(shown)
    assert "poke (xs: *[]f64)" in repr(prog.poke)


def test_any_name_can_be_called_as_an_item(prog):
    assert (prog["f'"](1), prog["close"](1)) == (2, 3)


def test_a_missing_entry_lists_those_there_are(prog):
    with pytest.raises(AttributeError, match=r"no entry point `main`, only: add, "):
        prog.main()
    with pytest.raises(KeyError, match="no entry point `main`"):
        prog["main"]


def test_arguments_can_be_named(prog):
    assert prog.halve(xs=[4], x=2)[0] == 1


@pytest.mark.parametrize(
    ("arguments", "named", "error", "cause"),
    [
        ((1,), {}, TypeError, "takes 2 arguments, not 1"),
        ((1, 2, 3), {}, TypeError, "takes 2 arguments, not 3"),
        ((1,), {"a": 2}, TypeError, "needs the arguments ['b']"),
        ((1, 2**32 + 1), {}, ValueError, "argument b: 4294967297 does not fit in i32"),
        ((1.9, 2), {}, ValueError, "argument a: 1.9 would change as i32"),
        (([1], 2), {}, TypeError, "argument a: expected i32, got an array of rank 1"),
    ],
)
def test_a_bad_call_shows_its_cause_and_the_signature(prog, arguments, named, error, cause):
    with pytest.raises(error, match=f"(?s){re.escape(cause)}.*{re.escape(ADD)}"):
        prog.add(*arguments, **named)


def test_sizes_that_disagree_are_named(prog):
    with pytest.raises(ValueError, match=r"(?s)xs \(1,\), ys \(2,\).*entry dot"):
        prog.dot([1], [1, 2])
    assert prog.dot([1, 2], [3, 4]) == 11


def test_a_closed_program_says_so(values_path):
    program = pf.load(values_path)
    program.close()
    program.close()
    with pytest.raises(ValueError, match=r"values\.fut is closed"):
        program.add(1, 2)


@pytest.mark.parametrize("option", ["threads", "split"])
@pytest.mark.parametrize(
    ("count", "error"), [(0, ValueError), (10**6, ValueError), (2.0, TypeError), (True, TypeError)]
)
def test_a_bad_count_is_refused(values_path, option, count, error):
    with pytest.raises(error, match=f"{option} must be"):
        pf.load(values_path, **{option: count})


def test_threads_may_exceed_the_cores(values_path):
    with pf.load(values_path, threads=np.int64(9)) as program:
        assert (program.threads, program.dot(np.ones(1000), np.ones(1000))) == (9, 1000)


def test_futhark_ffi_works_on_the_same_library(prog):
    theirs = Futhark(prog.module)
    assert theirs.from_futhark(theirs.reverse_f64(np.arange(3.0))).tolist() == [2, 1, 0]


def test_a_failing_constant_fails_the_load(tmp_path):
    path = tmp_path / "constant.fut"
    path.write_text("def xs = map (\\i -> 100 / i) (iota 100)\nentry main = xs\n")
    with pytest.raises(pf.FutharkError, match="division by zero"):
        pf.load(path)


def test_safe_checks_what_is_marked_unsafe(values_path):
    path = values_path.with_name("unsafe.fut")
    beyond = np.arange(4, dtype=np.int32)[:2]  # so that the unchecked read is harmless
    assert pf.load(path).main(beyond, 3) == 3
    safe = pickle.loads(pickle.dumps(pf.load(path, safe=True)))
    with pytest.raises(pf.FutharkError, match="out of bounds"):
        safe.main(beyond, 3)
    assert safe.unbox(pf.load(path).box(3)) == 3  # values belong to the source


def test_an_entry_outlives_its_program_and_then_ends_its_threads(values_path):
    gc.disable()
    try:
        add = pf.load(values_path).add
        assert (add(1, 2), add.program.add(3, 4)) == (3, 7)
        context = weakref.ref(context_of(add.program))
        del add
        assert context() is None
    finally:
        gc.enable()


def test_the_profile_command_checks_bounds_when_asked(values_path):
    arguments = ["profile", str(values_path.with_name("unsafe.fut")), "--dataset", "beyond"]
    failed = CliRunner().invoke(main, [*arguments, "--safe"])
    assert (failed.exit_code, "out of bounds" in failed.output) == (2, True)


def test_a_collection_while_cffi_looks_up_a_name_does_not_hang(state):
    library = Library(build_of(state))
    program = Program(library, threads=1)
    owned = [program, program.start(3), program.ramp(100_000)]
    context = weakref.ref(context_of(program))
    del program
    with library.ffi._lock:
        dropping = threading.Thread(target=owned.clear, daemon=True)
        dropping.start()
        dropping.join(60)
        assert (dropping.is_alive(), context()) == (False, None)
