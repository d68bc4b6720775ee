"""Each finding's estimate against the time that following its advice really recovers.

The programs are those of examples/faults.fut, on two threads. Name some to run only those.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import pyfuthark as pf
from benchmarks.timing import race

FAULTS = Path(__file__).parent.parent / "examples" / "faults.fut"
RANDOM = np.random.default_rng(0)


@dataclass(frozen=True)
class Remedy:
    cause: str
    entry: str
    arguments: Callable[[], tuple[Any, ...]]
    # How the program is loaded before and after. If that differs, it is the cure, and not the twin.
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)


REMEDIES = {
    "split": Remedy("imbalance", "triangle", lambda: (3000,), after={"split": 64}),
    "interleave": Remedy("imbalance", "triangle", lambda: (3000,)),
    "smaller_blocks": Remedy("imbalance", "thirds", lambda: (50_000,)),
    "loop_to_reduce": Remedy("serial", "amdahl", lambda: (1500,)),
    "map_outside": Remedy("serial", "means", lambda: (RANDOM.random((4, 1_000_000)),)),
    "inner_reduce": Remedy("too_few_iterations", "lonely", lambda: (1,)),
    "unfuse_short_scan": Remedy("too_few_iterations", "fused_scan", lambda: (2000, 2000)),
    "batch": Remedy("fine_grain", "rings", lambda: (1000, RANDOM.random((8, 2000)))),
    "plain_loop": Remedy("fine_grain", "crumbs", lambda: (100_000,)),
    "spin": Remedy("fine_grain", "steady", lambda: (1000, 100), before={"spin": False}),
    "final_layout": Remedy("copy", "table", lambda: (2000,)),
    "index": Remedy("copy", "padded", lambda: (20, RANDOM.random(1_000_000))),
    "flatten": Remedy("copy", "columns", lambda: (RANDOM.random((1500, 1500)),)),
    "own_sums": Remedy("contention", "gradient", lambda: (2_000_000, RANDOM.random(4))),
    "fewer_bins": Remedy("contention", "hot_bins", lambda: (RANDOM.integers(0, 4, 2_000_000),)),
    "unfuse_long_scan": Remedy("contention", "long_scan", lambda: (500_000,)),
    "fewer_arrays": Remedy("contention", "means", lambda: (RANDOM.random((4, 1_000_000)),)),
    "allocate_once": Remedy("contention", "growing", lambda: (40_000, 20)),
    "fuse": Remedy("contention", "stored", lambda: (40_000_000,)),
    "swap_loops": Remedy(
        "strided", "product", lambda: (RANDOM.random((128, 512)), RANDOM.random((512, 1024)))
    ),
    "reduce": Remedy("scalar_loop", "spread", lambda: (RANDOM.random(10_000),)),
    "unsafe": Remedy(
        "scalar_loop",
        "typed",
        lambda: (RANDOM.random(9), RANDOM.integers(0, 9, 8000, np.int32), RANDOM.random(8000)),
    ),
    "tabulate": Remedy("library", "windowed", lambda: (RANDOM.random((2000, 2000)),)),
    "multiply": Remedy("library", "skew", lambda: (RANDOM.random(4_000_000),)),
}


def measure(name: str, remedy: Remedy) -> None:
    arguments = remedy.arguments()
    twin = remedy.entry if remedy.before != remedy.after else f"{remedy.entry}_cured"
    with pf.load(FAULTS, 2, **remedy.before) as before, pf.load(FAULTS, 2, **remedy.after) as after:
        calls: dict[str, Callable[[], Any]] = {
            "before": partial(before[remedy.entry], *arguments),
            "after": partial(after[twin], *arguments),
        }
        np.testing.assert_allclose(calls["after"](), calls["before"](), rtol=1e-9)
        findings = pf.diagnose(before[remedy.entry], *arguments, runs=3).findings
        seconds = race(calls, pause=0)
    shares = findings.loc[findings["cause"] == remedy.cause, "share"]
    estimate = f"{shares.iloc[0]:.0%}" if len(shares) else "no finding"
    first = "first" if len(shares) and shares.index[0] == 0 else ""
    print(
        f"{name:18} {remedy.cause:19} {remedy.entry:11} {1e3 * seconds['before']:6.1f} ms"
        f" {estimate:>11} {1 - seconds['after'] / seconds['before']:10.0%}  {first}",
        flush=True,
    )


if __name__ == "__main__":
    print(f"{'remedy':18} {'cause':19} {'entry':11} {'before':>9} {'estimated':>11} recovered")
    for chosen in sys.argv[1:] or REMEDIES:
        measure(chosen, REMEDIES[chosen])
