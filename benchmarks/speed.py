"""The PCA against its peers, and against itself on other threads, types, values and sizes.

python -m benchmarks.speed [PART...]. `limma` needs R, and `large` 6 GB; they run only if named.
"""

import ctypes
import multiprocessing
import runpy
import statistics
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

import pyfuthark as pf
from benchmarks import peers
from benchmarks.timing import judge, race, run_parts, status_bytes
from benchmarks.workloads import DISTRIBUTIONS, SHAPES, expression, workload
from pyfuthark.binding.shipped import shipped_program

# The project's reference copy of the peers, which takes the place of ours where it is present.
REFERENCE_PEERS = Path(__file__).parents[2] / "shared" / "peers.py"

ROUNDS = 5


def rivals() -> None:
    theirs = runpy.run_path(str(REFERENCE_PEERS)) if REFERENCE_PEERS.exists() else vars(peers)
    print(f"Against the peers in {theirs['__file__']}")
    gains: dict[str, list[float]] = {"usual": [], "expert": []}
    for name in SHAPES:
        x, k = workload(name)
        others = {peer: partial(theirs[peer], x, k) for peer in gains}
        seconds = race({"ours": partial(pf.pca, x, k), **others}, ROUNDS)
        line = f"  {name:<8}ours {seconds['ours']:6.3f} s"
        for peer, gain in gains.items():
            gain.append(seconds[peer] / seconds["ours"])
            line += f"   {peer} {seconds[peer]:6.3f} s {gain[-1]:5.2f}x"
        print(line)
    judge("geometric mean over usual", statistics.geometric_mean(gains["usual"]), least=5)
    judge("geometric mean over expert", statistics.geometric_mean(gains["expert"]), least=2.5)
    judge("least over expert", min(gains["expert"]), least=1.3)


def limma() -> None:
    print("Against limma and prcomp, one run of theirs")
    for name in SHAPES:
        x, k = workload(name)
        ours, theirs = race({"": partial(pf.pca, x, k)})[""], peers.limma_seconds(x, k)
        print(f"  {name:<8}ours {ours:6.3f} s   limma {theirs:6.2f} s {theirs / ours:5.1f}x")


def threads() -> None:
    print("Threads, on cohort")
    x, k = workload("cohort")
    options = (False, True, False, False, x.shape[1], False)
    fit = shipped_program("pca").fit_f64
    sweep = pf.scaling(fit, x, k, *options, threads=[1, 2, 8, 32]).set_index("threads")
    fits = {str(count): partial(pf.pca, x, k, threads=count) for count in (1, 2)}
    with ThreadPoolExecutor(2) as pool:
        apart = {"apart": lambda: wait([pool.submit(fits["1"]) for _ in range(2)])}
        seconds = race({**fits, **apart}, ROUNDS)
    # Virtual cores may share hardware, and then nothing reaches 2.
    print(f"  two one-thread fits side by side gain {2 * seconds['1'] / seconds['apart']:.2f}")
    judge("measured speed-up on 2", seconds["1"] / seconds["2"], least=1.8)
    judge("predicted speed-up on 8", sweep.predicted_speedup[8], least=7)
    judge("predicted speed-up on 32", sweep.predicted_speedup[32], least=24)


def float32() -> None:
    print("float32 against float64 on the same values; errors are over the largest score")
    gains = []
    for name in SHAPES:
        x, k = workload(name)
        single = x.astype(np.float32)
        fits = {"32": partial(pf.pca, single, k), "64": partial(pf.pca, single.astype(float), k)}
        seconds, exact = race(fits, ROUNDS), fits["64"]().scores
        gains.append(seconds["64"] / seconds["32"])
        error = np.abs(fits["32"]().scores - exact).max() / np.abs(exact).max()
        print(f"  {name:<8}{seconds['32']:6.3f} s {gains[-1]:5.2f}x   error {error:.0e}")
    judge("geometric mean", statistics.geometric_mean(gains), least=1.5)


def distributions() -> None:
    print("Normalising 200 x 20,000, against normal data")
    matrices = {
        name: draw(np.random.default_rng(0), (200, 20_000)) for name, draw in DISTRIBUTIONS.items()
    }
    jobs = {name: partial(pf.quantile_normalize, x) for name, x in matrices.items()}
    seconds = race(jobs, ROUNDS, pause=0)
    for name, taken in seconds.items():
        print(f"  {name:<16}{taken / seconds['normal']:5.2f}x")
    judge("slowest", max(seconds.values()) / seconds["normal"], most=3)


def _fit_and_measure(shape: tuple[int, int], noise: bool) -> tuple[float, float]:
    x = np.random.default_rng(0).normal(size=shape) if noise else expression(*shape)
    pf.pca(x[:20, :20])
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # restarts the peak
    before = status_bytes("VmRSS")
    pf.pca(x, 10)
    peak = status_bytes("VmHWM") - before
    began = perf_counter()
    pf.pca(x, 10)
    return perf_counter() - began, peak / x.nbytes


def measured(shape: tuple[int, int], noise: bool = False) -> float:
    """Print a fit's time and memory, in a process of its own, and return the latter."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        seconds, share = process.submit(_fit_and_measure, shape, noise).result()
    name = f"{shape[0]:,} x {shape[1]:,}{', noise' if noise else ''}"
    each = 1e9 * seconds / (shape[0] * shape[1])
    print(f"  {name:<24}{seconds:7.3f} s {each:5.1f} ns a value   {share:.2f} of the input's size")
    return share


def growth() -> None:
    print("Time, and the process's peak memory beyond the input, for 10 components")
    worst = max(measured((1_000, 20_000), noise) for noise in (False, True))
    for shape in [(10_000, 20_000), (1_000, 200_000)]:
        measured(shape)
    judge("memory at cohort's shape", worst, most=1)


def large() -> None:
    print("The largest shapes")
    for shape in [(50_000, 5_000), (200, 850_000)]:
        measured(shape)


if __name__ == "__main__":
    run_parts([rivals, threads, float32, distributions, growth], on_request=[limma, large])
