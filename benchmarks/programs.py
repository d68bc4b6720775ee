"""Unmodified programs here, against plain `futhark multicore` with its own C compiler and flags.

    python -m benchmarks.programs CHECKOUT [NAME ...]

CHECKOUT is a copy of github.com/diku-dk/futhark-benchmarks. Both sides run on two threads, and
neither is charged for reading its input. Most of that repository's data is kept elsewhere, so
most inputs here are random, in sizes that take about a tenth of a second.
"""

import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import futhark_data
import numpy as np

import pyfuthark as pf
from benchmarks.timing import judge
from pyfuthark.arguments.values import from_file
from pyfuthark.toolchain.cache import cache_directory, digest, make_once
from pyfuthark.toolchain.compilers.choosing import find_futhark

THREADS = 2
ROUNDS = 3
RUNS = 2  # in each round, after one to warm up
RANDOM = np.random.default_rng(0)
OURS = Path(__file__).parent
f32, f64, i32, i64 = np.float32, np.float64, np.int32, np.int64


@dataclass(frozen=True)
class Race:
    file: str
    arguments: Callable[[Path], list[Any]]  # from the program's directory
    entry: str = "main"


def floats(*shape: int) -> Any:
    return RANDOM.random(shape, f32)


def doubles(*shape: int) -> Any:
    return RANDOM.random(shape)


def whole(dtype: Any, *shape: int) -> Any:
    return RANDOM.integers(0, np.iinfo(dtype).max, shape, dtype)


def edited(file: Path, **values: int) -> list[Any]:
    """A file's values, with `_2=7` in place of the one at index 2."""
    found = from_file(file)
    return [old.dtype.type(values.get(f"_{i}", old)) for i, old in enumerate(found)]


REDUCTIONS = {
    "dots": Race("reductions.fut", lambda _: [floats(256, 512), floats(256, 512)], "dots"),
    "dots64": Race("reductions.fut", lambda _: [doubles(256, 512), doubles(256, 512)], "dots64"),
    "pull": Race("reductions.fut", lambda _: [floats(4000), floats(4000)], "pull"),
}

TUNED_ON = {
    "crystal": Race(
        "accelerate/crystal/crystal.fut",
        lambda _: [i64(800), f32(30), i64(50), f32(1)],
        "render_frame",
    ),
    "fft": Race("accelerate/fft/fft.fut", lambda _: [i32(100), whole(np.uint8, 512, 512, 3)]),
    "fluid": Race(
        "accelerate/fluid/fluid.fut",
        lambda _: [*floats(3, 512, 512), i32(1), i32(40), f32(0.1), f32(1e-5), f32(1e-5)],
    ),
    "nbody": Race(
        "accelerate/nbody/nbody.fut", lambda _: [i32(1), f32(50), f32(0.1), *floats(7, 8000)]
    ),
    "gmm": Race(
        "adbench/gmm.fut",
        lambda _: [
            doubles(50),
            doubles(50, 64),
            doubles(50, 2080) / 64,
            doubles(1000, 64),
            f64(1),
            i64(0),
        ],
        "calculate_objective",
    ),
    "LocVolCalib": Race(
        "finpar/LocVolCalib.fut", lambda here: edited(here / "LocVolCalib-data/medium.in", _0=16)
    ),
    "crypt": Race(
        "jgf/crypt/crypt.fut", lambda _: [*whole(np.uint16, 2, 52), whole(np.uint8, 8_000_000)]
    ),
    "series": Race("jgf/series/series.fut", lambda _: [i64(4000)]),
    "mri-q": Race(
        "parboil/mri-q/mri-q.fut", lambda _: [*floats(3, 2048), *floats(3, 8192), *floats(2, 2048)]
    ),
    "stencil": Race("parboil/stencil/stencil.fut", lambda _: [i32(20), i32(128), floats(128, 128)]),
    "tpacf": Race(
        "parboil/tpacf/tpacf.fut", lambda _: [*90 * doubles(2, 487), *90 * doubles(2, 20, 487)]
    ),
    "radix_sort": Race(
        "pbbs/integerSort/radix_sort.fut", lambda _: [i32(32), whole(i32, 1_000_000)], "sort_i32"
    ),
    "hotspot": Race(
        "rodinia/hotspot/hotspot.fut",
        lambda _: [i32(360), 320 + floats(512, 512), floats(512, 512) / 1000],
    ),
    "kmeans": Race(
        "rodinia/kmeans/kmeans.fut", lambda _: [i32(0), i32(5), i32(20), floats(100_000, 34)]
    ),
    "lud": Race(
        "rodinia/lud/lud.fut", lambda _: [floats(1024, 1024) + 1024 * np.eye(1024, dtype=f32)]
    ),
}

# Every fourth of the twenty, in the order of their paths. No rewrite was chosen by their times.
KEPT_ASIDE = {
    "mandelbrot": Race(
        "accelerate/mandelbrot/mandelbrot.fut",
        lambda _: [i32(2000), i32(2000), f32(-0.7), f32(0), f32(3.067), i32(100), f32(16)],
    ),
    "OptionPricing": Race(
        "finpar/OptionPricing.fut", lambda here: from_file(here / "OptionPricing-data/medium.in")
    ),
    "sgemm": Race(
        "parboil/sgemm/sgemm.fut",
        lambda _: [floats(512, 496), floats(496, 528), floats(512, 528), f32(1), f32(1)],
    ),
    "backprop": Race(
        "rodinia/backprop/backprop.fut", lambda here: from_file(here / "data/medium.in")
    ),
    "srad": Race("rodinia/srad/srad.fut", lambda _: [whole(np.uint8, 502, 458)]),
}


def plain_executable(program: Path) -> Path:
    futhark = find_futhark()

    def fill(directory: Path) -> None:
        subprocess.run(
            [futhark.path, "multicore", "-w", program, "-o", directory / "plain"], check=True
        )

    key = digest(str(program), program.read_text(), futhark.identity)
    return make_once(cache_directory() / "plain" / key, fill) / "plain"


def run_plain(
    executable: Path, entry: str, arguments: list[Any], *options: str, stdout: Any = None
) -> None:
    command = [str(executable), "-e", entry, f"--num-threads={THREADS}", *options]
    subprocess.run(
        command, input=b"".join(map(futhark_data.dumpb, arguments)), stdout=stdout, check=True
    )


def plain_seconds(executable: Path, entry: str, arguments: list[Any]) -> float:
    """By the executable's own clock."""
    with tempfile.NamedTemporaryFile("r") as times:
        run_plain(executable, entry, arguments, "-n", "-r", str(RUNS), "-t", times.name)
        return min(map(int, times)) / 1e6


def difference(executable: Path, entry: str, arguments: list[Any], ours: Any) -> str:
    """Of our results from plain Futhark's, as a fraction of the largest value in each."""
    with tempfile.NamedTemporaryFile() as results:
        run_plain(executable, entry, arguments, "-b", stdout=results)
        pairs = zip(
            from_file(Path(results.name)), ours if isinstance(ours, tuple) else [ours], strict=True
        )
    gaps = [
        np.max(abs(f64(a) - f64(b))) / np.max(abs(f64(a)))
        for a, b in pairs
        if not np.array_equal(a, b, equal_nan=True)
    ]
    return f"{max(gaps):.0e}" if gaps else "none"


def our_seconds(entry: Callable[..., Any], arguments: list[Any]) -> float:
    """The whole call from Python."""
    times = []
    for _ in range(1 + RUNS):
        began = time.perf_counter()
        entry(*arguments)
        times.append(time.perf_counter() - began)
    return min(times[1:])


def speedup(name: str, race: Race, root: Path) -> float:
    program = root / race.file
    arguments, executable = race.arguments(program.parent), plain_executable(program)
    plain = ours = math.inf
    for _ in range(ROUNDS):
        plain = min(plain, plain_seconds(executable, race.entry, arguments))
        with pf.load(program, THREADS) as loaded:
            ours = min(ours, our_seconds(loaded[race.entry], arguments))
    with pf.load(program, THREADS) as loaded:
        differs = difference(executable, race.entry, arguments, loaded[race.entry](*arguments))
    times = f"{1e3 * plain:7.1f} ms {1e3 * ours:7.1f} ms {plain / ours:7.2f}x"
    print(f"{name:14} {times} {differs:>11}", flush=True)
    return plain / ours


def group(title: str, races: dict[str, Race], root: Path, names: list[str]) -> list[float]:
    chosen = {name: race for name, race in races.items() if name in names or not names}
    if chosen:
        print(f"{title:14} {'plain':>10} {'here':>10} {'':8} difference")
    ratios = [speedup(name, race, root) for name, race in chosen.items()]
    if chosen:
        print(f"  geometric mean: {statistics.geometric_mean(ratios):.2f}x")
    return ratios


def main(checkout: str, *names: str) -> None:
    root = Path(checkout).absolute()
    reductions = group("reductions", REDUCTIONS, OURS, [*names])
    public = group("tuned on", TUNED_ON, root, [*names])
    public += group("kept aside", KEPT_ASIDE, root, [*names])
    if not names:
        judge("reductions.fut", statistics.geometric_mean(reductions), least=4)
        judge("the twenty programs", statistics.geometric_mean(public), least=1.6)
        judge("the slowest of them", min(public), least=0.95)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
