"""Things that users do which can take a process down.

Run as `python hazard_scenarios.py NAME PROGRAM`. REPEATS sets how often scans are stopped.
"""

import faulthandler
import gc
import os
import resource
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import pyfuthark as pf
from pyfuthark.binding.program import Program

PROGRAM = Path(__file__).parent.parent / "programs" / "failures.fut"
MB = 1 << 20
TABLE = np.arange(100_000.0)
KEYS = np.arange(100_000)
FOR_EVER = 10**15
REPEATS = int(os.environ.get("REPEATS", "5"))


def resident():
    return psutil.Process().memory_info().rss


def thread_count():
    return psutil.Process().num_threads()


def check_good_call(prog):
    np.testing.assert_array_equal(prog.lookup(TABLE, KEYS), TABLE)


def check_bad_call(prog):
    with pytest.raises(pf.FutharkError, match=r"(?s)out of bounds.*failures\.fut:3"):
        prog.lookup(TABLE, KEYS + 1)


def bad_index(prog):
    for _ in range(3):
        check_bad_call(prog)
        check_good_call(prog)


def bad_index_through_futhark_ffi(prog):
    from futhark_ffi import Futhark

    theirs = Futhark(prog.module)
    with pytest.raises(ValueError, match="out of bounds"):
        theirs.lookup(TABLE, KEYS + 1)
    np.testing.assert_array_equal(theirs.from_futhark(theirs.lookup(TABLE, KEYS)), TABLE)


def results_in_a_parallel_loop(prog):
    before = resident()
    for _ in range(3):
        assert prog.first_stirred(TABLE, 400).tolist() == [1, 0] * 200
    assert resident() - before < 50 * MB
    check_good_call(prog)


def failure_among_allocations(prog):
    def fail(times):
        for _ in range(times):
            with pytest.raises(pf.FutharkError, match=r"^Index \[-1\] out of bounds"):
                prog.fail_in_row_0(64, 200_000)

    fail(10)
    before = resident()
    fail(50)
    assert resident() - before < 50 * MB


def shared_between_threads(prog):
    def mix(_):
        for _ in range(150):
            check_bad_call(prog)
            check_good_call(prog)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(mix, range(4)))


def huge_array(prog):
    with pytest.raises(MemoryError, match="8000000000000000 bytes"):
        prog.ones(10**15)
    with pytest.raises(MemoryError):
        prog.scratch(10**15)
    check_good_call(prog)


def negative_size(prog):
    with pytest.raises(pf.FutharkError, match="negative size"):
        prog.ones(-1)
    check_good_call(prog)


def smallest_over_minus_one(prog):
    for bits in (8, 16, 32, 64):
        divide, smallest = prog[f"divide_i{bits}"], -(2 ** (bits - 1))
        plain, hoisted = divide(smallest, -1, [5])
        assert (plain.tolist(), hoisted.tolist()) == ([smallest, 0, smallest, 0], [5])
        assert divide(7, -1, [])[0].tolist() == [-7, 0, -7, 0]
        assert divide(-7, 2, [])[0].tolist() == [-4, 1, -3, -1]


def unchecked_division_by_zero(prog):
    for name in ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"):
        with pytest.raises(pf.FutharkError, match="division by zero"):
            prog[f"divide_{name}"](1, 0, [])
        assert prog[f"divide_{name}"](7, 2, [])[0].tolist() == [3, 1, 3, 1]
    assert prog.divide_u8(255, 255, [])[0].tolist() == [1, 0, 1, 0]
    with pytest.raises(pf.FutharkError, match="division by zero"):
        prog.divide_each(np.arange(-100_000, 1))
    check_good_call(prog)


def check_in_child(check):
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.alarm(int(os.environ["PATIENCE"]))
            check()
            status = 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def fork(prog):
    def works_on_two_threads():
        alone = thread_count()
        check_good_call(prog)
        assert thread_count() == alone + 1
        prog.close()

    check_good_call(prog)
    check_in_child(works_on_two_threads)
    check_good_call(prog)


def fork_during_a_call(prog):
    threading.Thread(target=prog.rounds, args=[FOR_EVER], daemon=True).start()
    time.sleep(0.2)  # this thread runs at all only because the call released the GIL
    check_in_child(lambda: check_good_call(prog))


def interrupt(prog):
    interrupt_after(0.2, prog.rounds, FOR_EVER)


def ctrl_c(prog):
    for _ in range(2):
        interrupt(prog)
        check_good_call(prog)


def ctrl_c_beside_another_program(prog):
    other, interrupted = pf.load(PROGRAM, threads=1), threading.Event()

    def keep_calling():
        results = {other.rounds(200)}
        while not interrupted.is_set():
            results.add(other.rounds(200))
        return results

    with ThreadPoolExecutor(1) as pool:
        results = pool.submit(keep_calling)
        interrupt(prog)
        interrupted.set()
    assert len(results.result()) == 1


def ctrl_c_with_own_handler(prog):
    caught = []
    signal.signal(signal.SIGINT, lambda *_: caught.append(True))
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    while not caught:
        prog.rounds(200)


def growing_sizes(prog):
    before = resident()
    for step in range(40):
        n = 2_400_000 + 1000 * step
        assert prog.scratch(n) == (n // 2) * (n // 2 + 1) // 2
    assert resident() - before < 350 * MB


def one_usable_core(prog):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    before = thread_count()
    pinned = pf.load(PROGRAM)
    assert (pinned.threads, thread_count()) == (1, before)


def too_many_threads(prog):
    room = psutil.Process().memory_info().vms + 200 * MB  # a thread's stack takes 8 MB
    resource.setrlimit(resource.RLIMIT_AS, (room, room))
    with pytest.raises(OSError, match="refuses to start 1000 threads"):
        Program(prog._library, threads=1000)
    check_good_call(prog)


def wait_for_threads(count):
    while thread_count() != count:  # the kernel lists a thread for a moment after its join
        time.sleep(0.01)


def close_ends_workers(prog):
    before = thread_count()
    with pf.load(PROGRAM, threads=5) as closed:
        wait_for_threads(before + 4)
    wait_for_threads(before)
    assert "closed" in repr(closed)


def value_and_context_in_one_cycle(prog):
    before = thread_count()
    for _ in range(20):
        cycle = [pf.load(PROGRAM, threads=2)]
        cycle += [cycle[0].some(10**6), cycle]
        del cycle
        gc.collect()
    wait_for_threads(before)


def result_outlives_its_argument(prog):
    result = prog.same(np.full(10**7, 7.0))
    gc.collect()
    assert result.sum() == 7 * 10**7


def argument_inside_a_record(prog):
    assert prog.unbox({"xs": TABLE}).sum() == TABLE.sum()


def consumed_argument(prog):
    mine = np.zeros(1000)
    assert (prog.poke(mine)[0], mine[0]) == (42, 0)


def interrupt_after(seconds, entry, *arguments):
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT]).start()
        entry(*arguments)


def scans_of(prog):
    """Each scan, REPEATS times, with inputs of several blocks. It must work after each."""
    for entry in (prog.scanned, prog.filtered):
        for repeat in range(REPEATS):
            ones = np.ones(40_000, np.int64)
            yield repeat, entry, ones.copy(), ones.copy()
            assert entry(1, ones, ones) == len(ones)


def ctrl_c_in_scans(prog):
    for repeat, entry, rounds, divisors in scans_of(prog):
        if repeat % 2 == 0:
            rounds[0] = FOR_EVER  # the other thread finishes its block, and waits for this one
        interrupt_after(0.02 + 0.001 * (repeat % 17), entry, FOR_EVER, rounds, divisors)


def division_by_zero_in_scans(prog):
    for repeat, entry, rounds, divisors in scans_of(prog):
        place = repeat * 7919 % len(rounds)
        rounds[place], divisors[place] = 500_000, 0  # slow, so that the other thread is waiting
        with pytest.raises(pf.FutharkError, match="division by zero"):
            entry(1, rounds, divisors)


def failure_under_a_lock(prog):
    for _ in range(2):
        with pytest.raises(pf.FutharkError, match="d >= 0"):
            prog.locked([1, -1, 2])
        assert prog.locked([1, 2, 3]) == 6


def no_rows(prog):
    assert prog.row_sums(np.empty((0, 3))).tolist() == []
    prog.close()


def many_threads_on_array_operands(prog):
    with Program(prog._library, threads=400) as crowded:
        assert (crowded.sum_of_rows(np.ones((400, 20_000), np.int32)) == 400).all()


def deep_recursion(prog):
    for entry, argument in ((prog.deep, 10**9), (prog.each_deep, [1, 10**9, 1, 10**9])):
        with pytest.raises(pf.FutharkError, match="recursion is too deep"):
            entry(argument)
    assert prog.each_deep([10_000, 3]).tolist() == [10_000, 3]
    threading.stack_size(256 << 10)
    with ThreadPoolExecutor(1) as pool, pytest.raises(pf.FutharkError, match="256 KiB"):
        pool.submit(prog.deep, 10**9).result()


def ctrl_c_in_recursion(prog):
    interrupt_after(0.1, prog.wide, 100)
    assert prog.wide(10) == 55


if __name__ == "__main__":
    loaded = pf.load(PROGRAM.with_name(sys.argv[2]), threads=2)
    print("loaded", flush=True)
    faulthandler.enable()
    faulthandler.register(signal.SIGALRM, chain=True)
    signal.alarm(int(os.environ["PATIENCE"]))  # a hang ends as a failure
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    globals()[sys.argv[1]](loaded)
