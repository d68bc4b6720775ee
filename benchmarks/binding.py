"""What the binding itself costs: small calls, 160 MB in and out, imports and a warm load."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from futhark_ffi import Futhark
from numpy.typing import NDArray

import pyfuthark as pf
from benchmarks.timing import judge, race
from pyfuthark.binding.program import Program

PROGRAM = Path(__file__).with_suffix(".fut")
CALLS = 10_000
CELLS = 10_000_000


def repeated(function: Callable[..., object], *arguments: object) -> Callable[[], None]:
    def run() -> None:
        for _ in range(CALLS):
            function(*arguments)

    return run


def poking(program: Program, theirs: Futhark) -> dict[str, Callable[[], None]]:
    """Each updates one cell of a world of its own, again and again."""
    our_world, their_world = program.start(CELLS), theirs.start(CELLS)

    def by_us() -> None:
        nonlocal our_world
        for i in range(CALLS):
            our_world = program.poke(pf.consume(our_world), i)

    def by_them() -> None:
        nonlocal their_world
        for i in range(CALLS):
            their_world = theirs.poke(their_world, i)

    return {"ours": by_us, "futhark-ffi": by_them}


def report(
    job: str, seconds: dict[str, float], unit: str, scale: float, most: float | None = None
) -> None:
    ours, theirs = seconds["ours"] * scale, seconds["futhark-ffi"] * scale
    print(f"{job:<26}{ours:9.3f} {unit}   futhark-ffi {theirs:9.3f} {unit}   {ours / theirs:.3g}x")
    if most:
        judge("that ratio", ours / theirs, most=most)


def time_in_c(program: Program, large: NDArray[np.float64]) -> tuple[float, float]:
    """A whole call that takes and returns `large`'s size, and the part of it spent in Futhark."""
    with pf.profile() as profile:
        program.doubled(large)  # the profile's own set-up is no part of a call
        began = time.perf_counter()
        result = program.doubled(large)
        whole = time.perf_counter() - began
    del result
    return whole, int(profile.calls.wall_ns.iloc[-1]) / 1e9


def run_python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    ours = pf.load(PROGRAM)
    theirs = Futhark(ours.module)
    small, large = np.ones(10), np.ones(20_000_000)

    for job, entry, arguments, most in [
        ("two scalars", "add", (1, 2), 2),
        ("10 numbers", "first", (small,), None),
        ("a new array", "ones", (10,), None),
    ]:
        contenders = {"ours": ours[entry], "futhark-ffi": getattr(theirs, entry)}
        if entry == "ones":
            contenders["futhark-ffi"] = lambda n: theirs.from_futhark(theirs.ones(n))
        calls = {name: repeated(function, *arguments) for name, function in contenders.items()}
        report(f"a call with {job}", race(calls, 15, pause=0), "us", 1e6 / CALLS, most)
    report("a consumed state's update", race(poking(ours, theirs), 15, 0), "us", 1e6 / CALLS, 3)
    world = ours.start(CELLS)
    copying = race({"copying": lambda: ours.poke(world, 1)}, rounds=5, pause=0)["copying"]
    print(f"{'  without pf.consume':<26}{copying * 1e3:9.3f} ms")

    passing = {"ours": lambda: ours.first(large), "futhark-ffi": lambda: theirs.first(large)}
    report("160 MB in", race(passing), "ms", 1e3)
    returning = {
        "ours": lambda: ours.doubled(large),
        "futhark-ffi": lambda: theirs.from_futhark(theirs.doubled(large)),
    }
    report("160 MB in, doubled, out", race(returning), "ms", 1e3)
    beyond = min(whole - work for whole, work in (time_in_c(ours, large) for _ in range(5)))
    print(f"{'  of that, not the work':<26}{beyond * 1e3:9.3f} ms")

    # Each against a process that does all but the step in question.
    steps = {
        "import numpy": "import numpy",
        "import pyfuthark": "import numpy, pyfuthark",
        "first warm load": f"import numpy, pyfuthark; pyfuthark.load({str(PROGRAM)!r})",
    }
    processes = {name: partial(run_python, "-c", code) for name, code in steps.items()}
    processes["pyfuthark --help"] = partial(run_python, "-m", "pyfuthark", "--help")
    seconds = race(processes, rounds=7, pause=0)
    for before, step in pairwise(steps):
        print(f"{step:<26}{(seconds[step] - seconds[before]) * 1e3:9.0f} ms beyond {before}")
    print(f"{'pyfuthark --help':<26}{seconds['pyfuthark --help'] * 1e3:9.0f} ms, whole process")
    again = race({"load": lambda: pf.load(PROGRAM)}, pause=0)["load"]
    print(f"{'another warm load':<26}{again * 1e3:9.0f} ms")


if __name__ == "__main__":
    main()
