"""Timing that stays fair on a noisy machine, and what else the benchmarks share."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path


def race(
    contenders: Mapping[str, Callable[[], object]], rounds: int = 3, pause: float = 0.2
) -> dict[str, float]:
    """Each contender's best time in seconds, taking turns, after one round of warm-up.

    The pause lets the previous contender's BLAS threads stop spinning.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        for name, contender in contenders.items():
            time.sleep(pause)
            began = time.perf_counter()
            contender()
            times[name].append(time.perf_counter() - began)
    return {name: min(seconds[1:]) for name, seconds in times.items()}


def status_bytes(field: str) -> int:
    """This process's memory on Linux: "VmRSS" now, or "VmHWM" at its peak."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def judge(what: str, value: float, *, least: float = 0, most: float = math.inf) -> None:
    target = f"at least {least}" if least else f"at most {most}"
    verdict = "met" if least <= value <= most else "MISSED"
    print(f"  {what}: {value:.2f}, target {target}: {verdict}", flush=True)


def run_parts(
    usual: Sequence[Callable[[], None]], on_request: Sequence[Callable[[], None]] = ()
) -> None:
    """Run the functions that the command line names, or else the usual ones."""
    parts = {part.__name__: part for part in (*usual, *on_request)}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"no such part: {', '.join(unknown)}; there are {', '.join(parts)}")
    for part in [parts[name] for name in sys.argv[1:]] or usual:
        part()
