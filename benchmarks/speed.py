"""The PCA against its peers, and against itself on other threads, types and sizes.

python -m benchmarks.speed [PART...] [--against CHECKOUT]... [--only WORKLOAD]...
`limma` needs R, and `growth` 6 GB; they run only if named.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import pyfuthark as pf
from benchmarks import peers
from benchmarks.timing import judge, race
from benchmarks.workloads import SHAPES, Matrix, expression, workload
from pyfuthark.binding.shipped import shipped_program
from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.settings import Settings
from pyfuthark.toolchain.cpu import cpu_name

HERE = Path(__file__).parents[1]

# For the comparisons that take too long on all the workloads.
TYPICAL = ("array", "cohort", "counts")


def rounds_for(x: Matrix) -> int:
    """Short fits are the noisiest, and the cheapest to repeat."""
    return 9 if x.size < 5e6 else 3 if x.size < 5e7 else 2


@contextmanager
def fitter(checkout: Path, x: Matrix, k: int) -> Iterator[tuple[Callable[[], object], int]]:
    """A function that fits `x` in a process of that checkout's, and the first fit's peak memory."""
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "x.npy"), x)
        with subprocess.Popen(
            [sys.executable, HERE / "benchmarks" / "fitter.py", file, str(k)],
            env={**os.environ, "PYTHONPATH": str(checkout)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        ) as process:
            requests, answers = process.stdin, process.stdout
            assert requests and answers

            def fit() -> None:
                requests.write(b"\n")
                if not answers.readline():
                    raise RuntimeError(f"the fit failed in {checkout}")

            peak = int(answers.readline())
            file.unlink()
            yield fit, peak


def extra_share(peak: int, x: Matrix, k: int) -> float:
    """Memory beyond the input and the results, `design` and `basis`, over the input's size."""
    return (peak - (k + 1) * sum(x.shape) * x.itemsize) / x.nbytes


def rivals(names: list[str], earlier: list[Path]) -> None:
    print("Against the fastest exact peer; extra memory is over the input's size")
    checkouts = {"ours": HERE} | {checkout.name: checkout for checkout in earlier}
    leads: defaultdict[str, list[float]] = defaultdict(list)
    for name in names:
        x, k = workload(name)
        with ExitStack() as stack:
            fits, extra = {}, {}
            for who, checkout in checkouts.items():
                fits[who], peak = stack.enter_context(fitter(checkout, x, k))
                extra[who] = extra_share(peak, x, k)
            others = peers.exact(x, k)
            seconds = race(fits | others, rounds_for(x), pause=0.15)
        ours, peer = seconds["ours"], min(others, key=seconds.__getitem__)
        leads["the peer"].append(lead := seconds[peer] / ours)
        line = f"  {name:<10}{ours:7.4f} s, extra memory {extra['ours']:4.2f}"
        line += f"   {peer:<6} {seconds[peer]:7.4f} s {lead:5.2f}x"
        for who in list(checkouts)[1:]:
            leads[who].append(lead := seconds[who] / ours)
            line += f"   {who} {lead:5.2f}x, {extra[who]:4.2f}"
        print(line, flush=True)
    judge("geometric mean over the peer", geometric_mean(leads["the peer"]), least=2)
    for who, found in leads.items():
        judge(f"least over {who}", min(found), least=1.4 if who == "the peer" else 1)


def usual() -> None:
    print("Against qnorm and scikit-learn")
    for name in TYPICAL:
        x, k = workload(name)
        seconds = race({"ours": partial(pf.pca, x, k), "usual": partial(peers.usual, x, k)})
        ours, theirs = seconds.values()
        print(f"  {name:<8}ours {ours:6.3f} s   usual {theirs:6.2f} s {theirs / ours:5.1f}x")


def limma() -> None:
    print("Against limma and prcomp, one run of theirs")
    for name in TYPICAL:
        x, k = workload(name)
        ours, theirs = race({"": partial(pf.pca, x, k)})[""], peers.limma_seconds(x, k)
        print(f"  {name:<8}ours {ours:6.3f} s   limma {theirs:6.2f} s {theirs / ours:5.1f}x")


def threads() -> None:
    print("Threads, on cohort")
    x, k = workload("cohort")
    options = kernel.options_of(Settings(), x.shape[1])
    arguments = x, np.arange(x.shape[1]), k, options, kernel.design_of(None)
    fit = shipped_program("pca").fit_f64
    sweep = pf.scaling(fit, *arguments, threads=[1, 2, 8, 32]).set_index("threads")
    fits = {str(count): partial(pf.pca, x, k, threads=count) for count in (1, 2)}
    with ThreadPoolExecutor(2) as pool:
        apart = {"apart": lambda: wait([pool.submit(fits["1"]) for _ in range(2)])}
        seconds = race({**fits, **apart})
    # Virtual cores may share hardware, and then nothing reaches 2.
    print(f"  two one-thread fits side by side gain {2 * seconds['1'] / seconds['apart']:.2f}")
    judge("measured speed-up on 2", seconds["1"] / seconds["2"], least=1.8)
    judge("predicted speed-up on 8", sweep.predicted_speedup[8], least=7)
    judge("predicted speed-up on 32", sweep.predicted_speedup[32], least=24)


def float32() -> None:
    print("float32 against float64 on the same values; errors are over the largest score")
    gains = []
    for name in TYPICAL:
        x, k = workload(name)
        single = x.astype(np.float32)
        fits = {"32": partial(pf.pca, single, k), "64": partial(pf.pca, single.astype(float), k)}
        seconds, exact = race(fits), fits["64"]().scores
        gains.append(seconds["64"] / seconds["32"])
        error = np.abs(fits["32"]().scores - exact).max() / np.abs(exact).max()
        print(f"  {name:<8}{seconds['32']:6.3f} s {gains[-1]:5.2f}x   error {error:.0e}")
    judge("geometric mean", geometric_mean(gains), least=1.5)


def growth() -> None:
    print("Time and extra memory, for 10 components")
    shapes = [(1_000, 20_000), (10_000, 20_000), (1_000, 200_000), (50_000, 5_000), (200, 850_000)]
    for shape, noise in [(shapes[0], True), *((shape, False) for shape in shapes)]:
        x = np.random.default_rng(0).normal(size=shape) if noise else expression(*shape)
        with fitter(HERE, x, 10) as (fit, peak):
            seconds = race({"": fit}, rounds=1)[""]
        name = f"{shape[0]:,} x {shape[1]:,}{', noise' if noise else ''}"
        times = f"{seconds:7.3f} s {1e9 * seconds / x.size:5.1f} ns a value"
        print(f"  {name:<24}{times}   {extra_share(peak, x, 10):.2f} of the input's size")


def main() -> None:
    parts = {part.__name__: part for part in (usual, threads, float32)}
    on_request = {part.__name__: part for part in (limma, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(["rivals", *parts, *on_request]))
    parser.add_argument("--against", type=Path, action="append", default=[], help="a checkout")
    parser.add_argument("--only", action="append", choices=SHAPES, help="a workload for rivals")
    options = parser.parse_args()
    earlier = [checkout.absolute() for checkout in options.against]
    parts = {"rivals": lambda: rivals(options.only or list(SHAPES), earlier), **parts}
    if unknown := set(options.parts) - {*parts, *on_request}:
        parser.error(f"no such part: {', '.join(unknown)}")
    print(cpu_name())
    for name in options.parts or parts:
        (parts | on_request)[name]()


if __name__ == "__main__":
    main()
