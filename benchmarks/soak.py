"""100,000 good and failing calls from 4 threads on 2 programs, with forks and collections between.

Some consume or pickle values. Exits with 1 on a crash, a hang, a wrong value or growing memory.
"""

import contextlib
import copy
import ctypes
import faulthandler
import gc
import os
import pickle
import random
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import pyfuthark as pf
from pyfuthark.binding.program import Program
from pyfuthark.binding.recording.recorder import Recorder

CALLS, THREADS, ROUNDS = 100_000, 4, 20
SIZES = (3, 1_000, 20_000, 150_000)  # the largest goes through the runtime's free list
SIZE_WEIGHTS = (40, 40, 19, 1)
TOLERATED_GROWTH_MB = 16
PATIENCE_S = 120


def fails_with(error: type[Exception], cause: str, call: Callable[[], object]) -> bool:
    try:
        call()
    except error as raised:
        return cause in str(raised)
    return False


def again(value: object) -> Any:
    return pickle.loads(pickle.dumps(value))


def checks(arrays: Program, tallies: Program, n: int) -> dict[str, Callable[[], bool]]:
    """Each makes a few calls at most, and says whether the outcome was right."""
    keys = np.arange(n)
    table = keys * 0.5

    def given_up(keep: Callable[[object], object]) -> bool:
        tally = tallies.tally(n, keys)
        kept = keep(tally)
        bumped = tallies.bump(pf.consume(tallies.bump(pf.consume(tally), 0)), 1)
        gone = fails_with(ValueError, "given up", lambda: tallies.total(tally))
        return gone and (tallies.total(bumped), tallies.total(kept)) == (n + 2, n)

    def array_given_up() -> bool:
        xs = keys + 1
        view = xs[:2]
        xs = tallies.cleared(pf.consume(tallies.cleared(pf.consume(xs))))
        return (xs[0], xs[-1], view[0]) == (0, n, 1)

    def damaged() -> object:
        pickled = bytearray(pickle.dumps(tallies.tally(n, keys)))
        pickled[pickled.rindex(b" i64") + 5] ^= 1  # the array's length
        return pickle.loads(pickled)

    return {
        "gather": lambda: np.array_equal(arrays.lookup(table, keys[::-1]), table[::-1]),
        "scalar": lambda: arrays.add(n, -1) == n - 1,
        "record": lambda: np.array_equal(tallies.shares(n, keys + 1)["shares"], n // (keys + 1)),
        "opaque": lambda: tallies.total(tallies.tally(n, keys)) == n,
        "consumed": lambda: tallies.cleared(keys[1:])[0] == 0 and keys[1] == 1,
        "given up, copied": lambda: given_up(copy.copy),
        "given up, pickled": lambda: given_up(again),
        "array given up": array_given_up,
        "given up, failing": lambda: fails_with(
            pf.FutharkError, "bounds", lambda: tallies.bump(pf.consume(tallies.tally(n, keys)), n)
        ),
        "pickled value": lambda: again(tallies.tally(n, keys)).payload[0].sum() == n,
        "pickled entry": lambda: again(arrays.add)(n, 1) == n + 1,
        "damaged": lambda: fails_with(pickle.UnpicklingError, "damaged", damaged),
        "bad index": lambda: fails_with(
            pf.FutharkError, "out of bounds", lambda: arrays.lookup(table, keys + 1)
        ),
        "zero": lambda: fails_with(pf.FutharkError, "by zero", lambda: tallies.shares(1, keys)),
        "negative": lambda: fails_with(pf.FutharkError, "negative", lambda: arrays.ones(-n)),
        "huge": lambda: fails_with(MemoryError, "allocate", lambda: arrays.ones(10**15)),
        "lossy": lambda: fails_with(ValueError, "0.5", lambda: arrays.lookup(table, table)),
    }


def make_calls(programs: tuple[Program, Program], seed: int, count: int) -> list[str]:
    """The checks that went wrong. With an odd seed, the calls are recorded and sampled."""
    draw = random.Random(seed)
    by_size = [list(checks(*programs, size).items()) for size in SIZES]
    chosen = (draw.choice(row) for row in draw.choices(by_size, SIZE_WEIGHTS, k=count))
    with Recorder(max_events=1000, sampling=True) if seed % 2 else contextlib.nullcontext():
        return [name for name, check in chosen if not check()]


def child_is_sound(programs: tuple[Program, Program], seed: int) -> bool:
    if (child := os.fork()) == 0:
        wrong = ["raised"]
        try:
            signal.alarm(PATIENCE_S)
            wrong = make_calls(programs, seed, 50)
        finally:
            os._exit(bool(wrong))
    return os.waitpid(child, 0)[1] == 0


def resident_and_in_use_mb() -> float:
    gc.collect()
    # What glibc keeps free for each thread wanders by more than the tolerance.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    return float(psutil.Process().memory_info().rss / 2**20)


def main() -> int:
    here = Path(__file__).parent
    programs = pf.load(here / "binding.fut", threads=2), pf.load(here / "soak.fut", threads=2)
    wrong: list[str] = []
    resident_mb = []
    began = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as pool:
        for round_number in range(ROUNDS):
            faulthandler.dump_traceback_later(PATIENCE_S, exit=True)
            seeds = range(round_number * THREADS, (round_number + 1) * THREADS)
            jobs = [pool.submit(make_calls, programs, s, CALLS // THREADS // ROUNDS) for s in seeds]
            for seed in seeds:  # while the threads are calling
                gc.collect()
                if not child_is_sound(programs, seed):
                    wrong.append("fork")
            wrong += [name for job in jobs for name in job.result()]
            resident_mb.append(resident_and_in_use_mb())

    # The first quarter fills the allocators' pools.
    quarter = ROUNDS // 4
    growth = max(resident_mb[-quarter:]) - max(resident_mb[quarter : 2 * quarter])
    print(f"{CALLS} checks and {ROUNDS * THREADS} forks in {time.perf_counter() - began:.0f} s")
    print(f"wrong: {len(wrong)} {sorted(set(wrong))}")
    print("resident MB by round:", *(f"{mb:.0f}" for mb in resident_mb), f"(growth {growth:+.1f})")
    return int(bool(wrong) or growth > TOLERATED_GROWTH_MB)


if __name__ == "__main__":
    sys.exit(main())
