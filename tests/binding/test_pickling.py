import copy
import multiprocessing
import pickle
import subprocess
import sys
from dataclasses import replace

import dask
import joblib
import numpy as np
import psutil
import pytest

import pyfuthark as pf
from pyfuthark.binding import library
from pyfuthark.binding.program import build_of, context_of, reopened
from pyfuthark.binding.values.pickling import Unpickled
from pyfuthark.toolchain import origin
from pyfuthark.toolchain.compilers.choosing import find_futhark


def again(value):
    return pickle.loads(pickle.dumps(value))


def test_a_program_comes_back_with_its_settings_and_threads_of_its_own(state):
    with reopened(state, 3, 8) as original:
        twins = [again(original), copy.copy(original)]
    for twin in twins:
        assert (twin.threads, context_of(twin).split, twin.ramp(2).tolist()) == (3, 8, [0, 1])


def test_an_entry_starts_no_threads_each_time_and_outlives_a_close(state):
    first = again(state.ramp)
    threads = psutil.Process().num_threads()
    entries = [again(state.ramp) for _ in range(10)]
    assert psutil.Process().num_threads() <= threads
    assert entries[-1](2).tolist() == [0, 1]
    first.program.close()
    assert again(state.ramp)(1).tolist() == [0]


def test_values_of_every_kind_come_back(state):
    world = state.poke(state.start(5), 2)
    box, units, world = again((state.boxed([1, 2]), state.units(3), again(world)))
    assert (box.name, box.payload[0].tolist(), len(units)) == ("some", [-1, 2], 3)
    assert state.total(again(world)) == 8
    assert [cell.name for cell in world["cells"]] == ["empty", "fuel", "empty", "fuel", "fuel"]
    assert state.total(state.poke(pf.consume(world), 1)) == 7
    with pytest.raises(ValueError, match=r"given up by pf\.consume"):
        pickle.dumps(world)


def test_many_values_hold_their_program_once(state):
    cells = list(state.start(100)["cells"])
    assert len(pickle.dumps(cells)) < len(pickle.dumps(cells[0])) + 100 * 80


def test_a_forked_pool_maps_an_entry_over_states(state):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        worlds = pool.map(state.start, [3, 4])
        assert pool.starmap(state.poke, [(pf.consume(w), 1) for w in worlds])[1]["step"] == 0
        assert pool.map(state.total, worlds) == [3, 6]


def test_dask_maps_an_entry(state):
    tasks = [dask.delayed(state.total, pure=True)(dask.delayed(state.start)(n)) for n in (3, 4)]
    assert dask.compute(*tasks, scheduler="processes", num_workers=1) == (3, 6)


@pytest.mark.exhaustive
def test_joblib_maps_an_entry(state):
    worlds = joblib.Parallel(2)(joblib.delayed(state.start)(n) for n in (3, 4))
    assert list(map(state.total, worlds)) == [3, 6]


def test_a_checkpoint_opens_in_a_process_that_never_loaded_its_program(state):
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)['cells'][2])"
    checkpoint = pickle.dumps(state.start(3))
    shown = subprocess.check_output([sys.executable, "-c", code], input=checkpoint)
    assert shown.startswith(b"#fuel") and b"2.0" in shown


def from_elsewhere(value, **changes):
    """As if it had been pickled where the program was built otherwise."""
    twin = again(value)
    stored = twin._state
    twin._state = Unpickled(replace(stored.origin, **changes), stored.type_name, stored.data)
    return again(twin)


def test_a_value_whose_build_is_gone_opens_from_its_sources(state, monkeypatch, tmp_path):
    if build_of(state).futhark_version != find_futhark().version:
        pytest.skip("only the default compiler is found")
    cells = from_elsewhere(state.start(3)["cells"], directory=str(tmp_path / "gone"))
    monkeypatch.setattr(library, "_opened", {})
    assert cells[2].payload == (2,)
    assert state.total({"cells": cells, "step": 0}) == 3


def test_a_value_of_another_program_or_compiler_is_refused_by_name(state, prog):
    with pytest.raises(TypeError, match=r"belongs to values\.fut \(.*not to state\.fut \("):
        state.clear(again(prog.evens(1)), [True])
    cells = from_elsewhere(state.start(1)["cells"], futhark_version="0.1.0")
    with pytest.raises(TypeError, match=r"belongs to state\.fut \(sources \w+, Futhark 0\.1\.0\)"):
        state.clear(cells, [True])
    with pytest.raises(pf.ToolchainError, match=r"set FUTHARK to one of version 0\.1\.0"):
        len(cells)
    with pytest.raises(TypeError, match=r"expected row.*, got box"):
        state.clear(again(state.boxed([1])), [True])


def test_damage_to_any_byte_of_a_value_or_its_sources_is_noticed(state):
    cells = state.start(4)["cells"]
    whole, data = pickle.dumps(cells), again(cells)._state.data
    start = whole.index(data)
    for place in [
        *range(start, start + len(data)),
        whole.index(b"#fuel"),
        whole.index(b"[]cell\x94"),
    ]:
        damaged = bytearray(whole)
        damaged[place] ^= 0x04
        with pytest.raises(pickle.UnpicklingError, match="damaged"):
            pickle.loads(damaged)


def test_a_pickle_of_a_later_format_says_so(state, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(origin, "PICKLE_VERSION", 99)
        later = pickle.dumps(state)
    with pytest.raises(pickle.UnpicklingError, match="format 99"):
        pickle.loads(later)


def test_the_first_format_still_opens(request):
    stored = pickle.loads(request.path.with_name("version-1.pickle").read_bytes())
    made_by = stored["value"]._state.origin.futhark_version
    assert stored["entry"](np.arange(3.0)).payload[0].tolist() == [0, 1, 2]
    assert stored["program"].threads == 1
    if build_of(stored["program"]).futhark_version == made_by:
        assert stored["program"].total(stored["value"]) == 6
