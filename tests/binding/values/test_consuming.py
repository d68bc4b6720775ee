import copy
import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import pyfuthark as pf
from pyfuthark.binding.program import context_of, reopened

GIVEN_UP = r"given up by pf\.consume"


def addresses(cells):
    """Of the tags and the payloads."""
    held = cells._state
    ffi = held.codec.library.ffi
    blocks = (ffi.cast("uintptr_t *", array) for array in (held.handle.v0, held.handle.v1))
    return [block[1] for block in blocks]


def test_a_state_is_updated_where_it_lies(state):
    world = state.start(10)
    before = addresses(world["cells"])
    for i in (1, 2, 3):
        world = state.tick(state.poke(pf.consume(world), i))
    assert addresses(world["cells"]) == before
    assert (state.total(world), world["step"]) == (45 - 6, 3)


def test_another_spelling_of_its_type_takes_it_uncopied(state):
    cells = state.start(3)["cells"]
    before = addresses(cells)
    cells = state.clear(pf.consume(cells), [False, True, False])
    assert (addresses(cells), state.total({"cells": cells, "step": 0})) == (before, 2)


def test_without_consume_a_state_is_kept(state):
    world = state.start(10)
    assert (state.total(state.poke(world, 9)), state.total(world)) == (36, 45)


def test_every_use_of_a_consumed_value_is_an_error(state):
    world = state.start(10)
    cells = world["cells"]
    state.poke(pf.consume(world), 1)
    for use in (
        lambda: state.total(world),
        lambda: state.poke(pf.consume(world), 1),
        lambda: len(cells),
        lambda: cells[0],
        lambda: copy.copy(cells),
    ):
        with pytest.raises(ValueError, match=GIVEN_UP):
            use()
    assert repr(cells) == "<consumed Futhark value>"


@pytest.mark.parametrize("sharer", [copy.deepcopy, "tick"])
def test_a_state_that_shares_its_memory_survives(state, sharer):
    world = state.start(10)
    other = (state.tick if sharer == "tick" else sharer)(world)
    assert addresses(other["cells"]) == addresses(world["cells"])
    world = state.poke(pf.consume(world), 9)
    assert (state.total(world), state.total(other)) == (36, 45)
    before = addresses(other["cells"])
    assert addresses(state.poke(pf.consume(other), 8)["cells"]) == before  # it is now alone


def test_a_constant_of_the_program_survives(state):
    state.clear(pf.consume(state.same_every_time()), [True] * 4)
    assert [cell.name for cell in state.same_every_time()] == ["fuel"] * 4


def test_other_arguments_see_the_value_as_it_was(state):
    cells = state.start(4)["cells"]
    other = state.start(4)["cells"]
    assert state.clear_and_read(cells, pf.consume(cells), other) == (5, 6, 6)
    assert state.clear_and_read(state.start(4)["cells"], pf.consume(other), other) == (5, 6, 6)
    xs = np.ones(3)
    assert state.put_and_read(pf.consume(xs), xs)[1] == 1
    first, second = state.put_both(pf.consume((np.ones(2),) * 2))
    assert (first.tolist(), second.tolist()) == ([-1, 1], [1, -2])


def test_a_call_that_never_began_consumes_nothing(state):
    world = state.start(10)
    with pytest.raises(ValueError, match="would change"):
        state.poke(pf.consume(world), 0.5)
    with pytest.raises(ValueError, match=r"invalid sizes: cells \(10,\), where \(1,\)"):
        state.clear(pf.consume(world["cells"]), [True])
    with pytest.raises(TypeError, match=r"argument w: .* a parameter that has a \*"):
        state.total(pf.consume(world))
    with pytest.raises(TypeError, match="round the whole, not field cells"):
        state.poke({**world, "cells": pf.consume(world["cells"])}, 1)
    with reopened(state, 1, None) as closed:
        pass
    with pytest.raises(ValueError, match="closed"):
        closed.poke(pf.consume(world), 1)
    assert state.total(world) == 45


def test_a_call_that_failed_has_consumed_its_argument(state):
    world = state.start(10)
    with pytest.raises(pf.FutharkError, match="out of bounds"):
        state.poke(pf.consume(world), 10)
    with pytest.raises(ValueError, match=GIVEN_UP):
        state.total(world)


def test_one_consume_serves_one_call(state):
    given = pf.consume(np.ones(2))
    state.put(given, 0)
    with pytest.raises(ValueError, match="has been used"):
        state.put(given, 1)


@pytest.mark.parametrize(
    "make", [lambda _: np.arange(6.0), lambda _: np.arange(6.0).reshape(2, 3).ravel(), "ramp"]
)
def test_an_array_is_updated_where_it_lies(state, make):
    xs = state.ramp(6) if make == "ramp" else make(6)
    before = xs.ctypes.data
    for i in range(3):
        xs = state.put(pf.consume(xs), i)
    assert (xs.ctypes.data, xs.tolist()) == (before, [-1, -1, -1, 3, 4, 5])


def test_a_records_arrays_are_updated_where_they_lie(state):
    x, v = np.zeros(3), np.ones(3)
    before = x.ctypes.data
    body = state.move(pf.consume({"x": x, "v": v}))
    del x, v
    body = state.move(pf.consume(body))
    assert (body["x"].ctypes.data, body["x"].tolist()) == (before, [1, 0, 0])

    history = [body]
    body["v"][0] = 2
    body = state.move(pf.consume(body))
    assert (body["x"][0], history[0]["x"][0]) == (2, 1)


@pytest.mark.parametrize("made_by", ["NumPy", "Futhark"])
@pytest.mark.parametrize(
    "share", [lambda xs: xs, lambda xs: xs[:2], memoryview, pa.array, pd.Series, "same"]
)
def test_an_array_with_another_owner_is_copied(state, made_by, share):
    xs = np.arange(4.0) if made_by == "NumPy" else state.ramp(4)
    other = (state.same if share == "same" else share)(xs)
    assert state.put(pf.consume(xs), 0)[0] == -1
    assert np.asarray(other)[0] == 0


def test_memory_that_is_not_the_arrays_own_is_copied(state, tmp_path):
    whole, buffer, frozen = np.zeros(4), bytearray(16), np.zeros(2)
    frozen.flags.writeable = False
    mapped = np.memmap(tmp_path / "mapped", np.float64, "w+", shape=2)
    assert state.put(pf.consume(whole[:2]), 0)[0] == -1
    assert state.put(pf.consume(np.frombuffer(buffer)), 0)[0] == -1
    assert state.put(pf.consume(frozen), 0)[0] == -1
    assert state.put(pf.consume(mapped), 0)[0] == -1
    assert state.put(pf.consume([0, 0]), 0)[0] == -1
    assert not (whole.any() or any(buffer) or frozen.any() or mapped.any())


def test_an_opaque_result_keeps_nothing_of_a_consumed_array(state):
    xs = np.zeros(3)
    box = state.boxed(pf.consume(xs))
    xs[:] = 7
    del xs
    gc.collect()
    assert box.payload[0].tolist() == [-1, 0, 0]


def test_a_value_moves_to_the_load_that_consumes_it(state):
    with reopened(state, 1, None) as other:
        world = other.start(10)
    assert state.total(state.poke(pf.consume(world), 9)) == 36
    with pytest.raises(ValueError, match=GIVEN_UP):
        state.total(world)


def test_readers_on_other_threads_see_a_whole_value_or_an_error(state):
    worlds, done = [state.start(1000)], threading.Event()

    def read(program):
        totals = set()
        while not done.is_set():
            try:
                totals.add(program.total(copy.deepcopy(worlds[0])))
            except ValueError as error:
                assert "given up" in str(error)
        return totals

    with reopened(state, 1, None) as other, ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read, program) for program in (state, other)]
        try:
            for i in range(300):
                worlds[0] = state.poke(pf.consume(worlds[0]), i)
        finally:
            done.set()
    every_state = {sum(range(i, 1000)) for i in range(301)}
    assert set.union(*(reader.result() for reader in readers)) <= every_state
    assert state.total(worlds[0]) == min(every_state)


def test_a_dropped_result_gives_its_memory_to_the_next(state):
    with reopened(state, 1, None) as program:
        spare = context_of(program)._spare_blocks
        result = program.ramp(100_000)
        assert spare[0] == 0
        before = result.ctypes.data
        del result
        assert spare[0] == 1
        kept = program.ramp(100_000)
        assert (kept.ctypes.data, spare[0]) == (before, 0)
    del kept
    assert spare[0] == 0


def test_a_failed_call_does_not_stay_an_owner(state):
    xs = np.zeros(3)
    before = xs.ctypes.data
    gc.disable()
    try:
        with suppress(pf.FutharkError):
            state.put(xs, 3)
        assert state.put(pf.consume(xs), 0).ctypes.data == before
    finally:
        gc.enable()
