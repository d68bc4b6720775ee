"""What the profiler costs, and how well it predicts: `python -m benchmarks.profiler [PART...]`."""

import functools
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import pyfuthark as pf
from benchmarks.profiler_stock import Stock
from pyfuthark.binding.recording import Recorder

FAULTS = Path(__file__).parent.parent / "examples" / "faults.fut"
THREADS = 2

Result = tuple[str, str, str, bool]  # what, value, target, whether it was met


def time_ratios(
    baseline: Callable[[], object], others: Mapping[str, Callable[[], object]], rounds: int
) -> dict[str, float]:
    """Each one's time over the baseline's: the median of many short rounds, in rotating order.

    That resolves a difference of one percent, which the best of a few long rounds does not.
    """
    turns = [("", baseline), *others.items()]
    times: dict[str, list[int]] = {name: [] for name, _ in turns}
    for _ in range(rounds):
        turns.append(turns.pop(0))
        for name, run in turns:
            began = time.perf_counter_ns()
            run()
            times[name].append(time.perf_counter_ns() - began)
    return {name: statistics.median(np.divide(times[name], times[""])) for name in others}


def _c_call(
    library: Any, pointer: Any, entry: str, arguments: tuple[int, ...]
) -> Callable[[], int]:
    """The bare C function, so that converting arguments does not dilute the difference."""
    function = getattr(library.lib, f"futhark_entry_{entry}")
    result = library.ffi.new(library.ffi.typeof(function).args[1])
    return functools.partial(function, pointer, result, *arguments)


def _slowdowns(stock: Stock, threads: int, entry: str, *arguments: int) -> dict[str, float]:
    rounds = 101
    with (
        pf.load(FAULTS, threads) as program,
        stock.context(threads) as plain,
        stock.context(threads, profiling=True) as profiled,
    ):
        context = program._context
        ours = _c_call(context.library, context.pointer, entry, arguments)
        recorder = Recorder(max_events=rounds * 10_000)  # no chunk is spared its event
        contenders = {
            "idle": ours,
            "recording": lambda: recorder.call(context, entry, ours),
            "futhark": _c_call(stock, profiled, entry, arguments),
        }
        return time_ratios(_c_call(stock, plain, entry, arguments), contenders, rounds)


def overhead() -> Iterator[Result]:
    stock = Stock(FAULTS)
    for threads in (1, THREADS):
        # An iteration of `steady` takes about 0.3 us, so that a task lasts about 100 us.
        tasks = _slowdowns(stock, threads, "steady", 100, 340 * threads)
        crumbs = _slowdowns(stock, threads, "crumbs", 5000)
        for name, ratios in {"100 us tasks": tasks, "crumbs": crumbs}.items():
            what = f"{name}, threads={threads}, not recording"
            yield what, f"{ratios['idle'] - 1:+.1%}", "under +1%", ratios["idle"] < 1.01
        what, ratio = f"100 us tasks, threads={threads}, recording", tasks["recording"]
        yield what, f"{ratio - 1:+.1%}", "under +3%", ratio < 1.03
        what, ratio, theirs = (
            f"crumbs, threads={threads}, recording",
            crumbs["recording"],
            crumbs["futhark"],
        )
        yield what, f"{ratio - 1:+.0%}", f"under Futhark's own {theirs - 1:+.0%}", ratio < theirs


def findings() -> Iterator[Result]:
    cases = {
        "even": (6400, "none"),
        "triangle": (6400, "imbalance"),
        "amdahl": (4000, "serial"),
        "crumbs": (100_000, "fine_grain"),
        "lonely": (1, "too_few_iterations"),
        "flip": (np.ones((2000, 2000)), "copy"),
    }
    with pf.load(FAULTS, THREADS) as program:
        for entry, (argument, planted) in cases.items():
            program[entry](argument)
            with pf.profile() as profile:
                program[entry](argument)
            first = next(iter(profile.findings["cause"]), "none")
            yield f"{entry}, first finding", first, planted, first == planted


def prediction() -> Iterator[Result]:
    with pf.load(FAULTS, THREADS) as program:
        for entry, size in {"even": 6400, "triangle": 6400, "amdahl": 4000}.items():
            row = pf.scaling(program[entry], size, threads=[THREADS], repeats=7).iloc[0]
            predicted, measured = row["predicted_speedup"], row["speedup"]
            close = abs(predicted / measured - 1) < 0.1
            yield f"{entry}, predicted", f"{predicted:.2f}x", f"{measured:.2f}x, to 10%", close


def split() -> Iterator[Result]:
    cases = {"triangle": (3200, 21, 1.3), "crumbs": (5000, 401, 0.99)}
    with pf.load(FAULTS, THREADS) as plain, pf.load(FAULTS, THREADS, split=64) as cut:
        for entry, (size, rounds, least) in cases.items():
            before, after = (functools.partial(program[entry], size) for program in (plain, cut))
            gain = 1 / time_ratios(before, {"split": after}, rounds)["split"]
            yield f"{entry}, split=64", f"{gain:.3f}x", f"at least {least}x", gain >= least


def volume() -> Iterator[Result]:
    steps = 10_000_000
    with pf.load(FAULTS, 1) as program, tempfile.TemporaryDirectory() as directory:
        with pf.profile():
            program.crumbs(1)
        before = _peak_megabytes()
        with pf.profile() as profile:
            program.crumbs(steps)
        growth = _peak_megabytes() - before
        task = profile.tasks.iloc[0]
        exact = (task["chunks"], task["iterations"]) == (steps, 16 * steps)
        page = Path(directory, "profile.html")
        profile.to_html(page)
        size, thinned = page.stat().st_size / 1e6, "thinned" in page.read_text("utf-8")
    yield "10,000,000 chunks, counted", f"{task['chunks']:,}", "exactly", exact
    yield "10,000,000 chunks, memory", f"{growth:.0f} MB", "under 64 MB", growth < 64
    yield "10,000,000 chunks, page", f"{size:.1f} MB", "under 10 MB, thinned", size < 10 and thinned


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main(names: list[str]) -> int:
    # `volume` comes first, since it reads the process's peak memory.
    parts = {part.__name__: part for part in (volume, findings, overhead, prediction, split)}
    if unknown := set(names) - set(parts):
        sys.exit(f"no such part: {', '.join(unknown)}; there are {', '.join(parts)}")
    missed = 0
    for name, part in parts.items():
        for what, value, target, met in part() if name in (names or parts) else ():
            print(f"{what:40}{value:>18}   {target:30}{'' if met else 'MISSED'}", flush=True)
            missed += not met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
