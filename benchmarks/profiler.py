"""What the profiler costs and how right it is, and what our runtime gains over the stock one."""

import functools
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pyfuthark as pf
from benchmarks.profiler_stock import Stock
from benchmarks.timing import judge, race, run_parts, status_bytes
from pyfuthark.binding.program import Program, context_of
from pyfuthark.binding.recording.recorder import Recorder

FAULTS = Path(__file__).parent.parent / "examples" / "faults.fut"
KNOWN = Path(__file__).with_suffix(".fut")
THREADS = 2
ROUNDS = 101

Call = Callable[[], int]


def _c_call(library: Any, pointer: Any, entry: str, arguments: tuple[int, ...]) -> Call:
    """The bare C function, so that converting arguments does not dilute the difference."""
    function = getattr(library.lib, f"futhark_entry_{entry}")
    result = library.ffi.new(library.ffi.typeof(function).args[1])
    return functools.partial(function, pointer, result, *arguments)


def _ours(program: Program, entry: str, arguments: tuple[int, ...]) -> dict[str, Call]:
    context = context_of(program)
    bare = _c_call(context.library, context.pointer, entry, arguments)
    # No chunk is spared its event.
    counting, sampling = (Recorder(ROUNDS * 10_000, sampling=on) for on in (False, True))
    return {
        "not recording": bare,
        "counting": lambda: counting.call(context, entry, bare),
        "sampling": lambda: sampling.call(context, entry, bare),
    }


def _race(contenders: Mapping[str, Callable[[], object]], rounds: int = ROUNDS) -> dict[str, float]:
    return race(contenders, rounds, pause=0.0005)  # in which the last one's workers stop spinning


def overhead() -> None:
    stock = Stock(FAULTS)
    for threads in (1, THREADS):
        # An iteration of `steady` takes about 0.3 us, so that a task lasts about 100 us.
        for entry, arguments in {"steady": (100, 340 * threads), "crumbs": (5000,)}.items():
            with (
                pf.load(FAULTS, threads) as program,
                stock.context(threads) as plain,
                stock.context(threads, profiling=True) as profiled,
            ):
                theirs = {"stock": plain, "Futhark's own profiling": profiled}
                calls = {name: _c_call(stock, c, entry, arguments) for name, c in theirs.items()}
                times = _race(calls | _ours(program, entry, arguments))
            slowdowns = (
                f"{name} {t / times['stock'] - 1:+.1%}" for name, t in [*times.items()][1:]
            )
            print(f"{entry}, threads={threads}, against stock: {', '.join(slowdowns)}")
            if entry == "steady":
                _judge_sampling(times)
    with pf.load(KNOWN, THREADS) as program:
        print(f"one task in libm, threads={THREADS}")
        _judge_sampling(_race(_ours(program, "fused", (1000, 1000))))


def _judge_sampling(times: Mapping[str, float]) -> None:
    judge("% added by sampling", 100 * (times["sampling"] / times["counting"] - 1), most=2)


def lines() -> None:
    with pf.load(KNOWN, THREADS) as program:
        with pf.profile() as shares:
            program.shares(1000, 100_000)
        with pf.profile() as fused:
            program.fused(1000, 20_000)
        with pf.profile() as callers:
            program.callers(10_000, 20_000)
    by_line = shares.lines.set_index("line")["samples"]
    print("samples on lines that cost 1 : 3 : 1:", *by_line.loc[[3, 4, 5]])
    for line, part in {3: 1 / 5, 4: 3 / 5, 5: 1 / 5}.items():
        judge(
            f"line {line}, % off", 100 * abs(by_line.loc[line] / by_line.sum() / part - 1), most=10
        )
    share = fused.lines.set_index("line")["sampled_share"].loc[6]
    judge("share of a fused task on the line that calls libm", share, least=0.9)
    light, heavy = callers.lines.set_index("line")["total_ns"].loc[[35, 36]]
    judge("callers at 1 : 9, % off", 100 * abs(heavy / light / 9 - 1), most=10)


def runtime() -> None:
    stock = Stock(KNOWN)
    with (
        pf.load(KNOWN, THREADS) as spinning,
        pf.load(KNOWN, THREADS, spin=False) as sleeping,
        stock.context(THREADS) as plain,
    ):
        for entry, arguments in {"ripples": (2000, 100_000), "blur": (50, 500)}.items():
            contenders: dict[str, Callable[[], object]] = {
                "stock": _c_call(stock, plain, entry, arguments),
                "spin=False": functools.partial(sleeping[entry], *arguments),
                "ours": functools.partial(spinning[entry], *arguments),
            }
            times = _race(contenders, rounds=15)
            print(f"{entry}:", ", ".join(f"{name} {t * 1e3:.1f} ms" for name, t in times.items()))
            if entry == "ripples":
                judge("gain from spinning", times["spin=False"] / times["ours"], least=1.3)
        spinning.ripples(10, 100_000)
        before = time.process_time()
        time.sleep(1)
        judge("ms of CPU in the second after a call", 1e3 * (time.process_time() - before), most=1)


def prediction() -> None:
    with pf.load(FAULTS, THREADS) as program:
        for entry, size in {"even": 6400, "triangle": 6400, "amdahl": 4000}.items():
            row = pf.scaling(program[entry], size, threads=[THREADS], repeats=7).iloc[0]
            predicted, measured = row["predicted_speedup"], row["speedup"]
            print(f"{entry}: predicted {predicted:.2f}x, measured {measured:.2f}x")
            judge("% off", 100 * abs(predicted / measured - 1), most=10)


def split() -> None:
    cases = {"triangle": (3200, 21, 1.3), "crumbs": (5000, 401, 0.98)}
    with pf.load(FAULTS, THREADS) as plain, pf.load(FAULTS, THREADS, split=64) as cut:
        for entry, (size, rounds, least) in cases.items():
            before, after = (functools.partial(program[entry], size) for program in (plain, cut))
            times = _race({"plain": before, "split": after}, rounds)
            judge(f"{entry}, gain from split=64", times["plain"] / times["split"], least=least)


def volume() -> None:
    steps = 10_000_000
    with pf.load(FAULTS, 1) as program, tempfile.TemporaryDirectory() as directory:
        with pf.profile():
            program.crumbs(1)
        before = status_bytes("VmHWM")
        with pf.profile() as profile:
            program.crumbs(steps)
        growth = status_bytes("VmHWM") - before
        page = Path(directory, "profile.html")
        profile.to_html(page)
        print(f"{steps:,} chunks")
        judge("miscounted", abs(profile.tasks["chunks"].iloc[0] - steps), most=0)
        judge("MB of memory", growth / 1e6, most=64)
        judge("MB of page", page.stat().st_size / 1e6, most=10)


if __name__ == "__main__":
    # `volume` comes first, since it reads the process's peak memory.
    run_parts([volume, lines, overhead, runtime, prediction, split])
