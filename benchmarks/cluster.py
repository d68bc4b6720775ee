"""The PCA on two one-thread Dask workers: `python -m benchmarks.cluster [cohort | disk]...`.

`disk` writes 8.6 GB to the temporary directory. Both check the formulas of docs/dask.md.
"""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import dask.array as da
import numpy as np
import psutil

import pyfuthark as pf
from benchmarks import peers
from benchmarks.timing import judge, race, run_parts, status_bytes
from benchmarks.workloads import Matrix, expression, workload
from pyfuthark.binding.shipped import shipped_library
from pyfuthark.cli.pca.cluster import local_client
from pyfuthark.decomposition.dask import krylov, passes
from pyfuthark.decomposition.dask.blocks import whole_samples
from pyfuthark.io.stored import open_blocks

WORKERS = 2
ACCURACY = 1e-8
MB = 1e6


def error_of(scores: Matrix, exact: Matrix) -> float:
    """Over the largest score, whatever the components' signs."""
    signs = np.sign((scores * exact).sum(axis=0))
    return float(np.abs(scores * signs - exact).max() / np.abs(exact).max())


def _sorted_sum(block: Matrix) -> Any:
    return np.sort(block, axis=1).sum(axis=0, keepdims=True)


def _normalised(block: Matrix, table: Matrix) -> Matrix:
    order, position, _ = peers.ranked(block)
    out = np.empty_like(block)
    np.put_along_axis(out, order, table[position], axis=1)
    return out


def compressed_scores(x: Any, k: int, iterations: int) -> Any:
    """NumPy's normalisation on the workers, then Dask's own randomised SVD."""
    sums = x.map_blocks(_sorted_sum, chunks=(1, x.shape[1]), dtype=float)
    table = peers.with_midpoints(sums.sum(axis=0).compute() / len(x))
    y = x.map_blocks(_normalised, table, dtype=float).persist()
    centred = (y - y.mean(axis=0)).persist()
    left, singular, _ = da.linalg.svd_compressed(centred, k, "QR", iterations, seed=0)
    return (left * singular).compute()


def audited_fit(client: Any, x: Any, k: int, limit: int) -> Any:
    """Fit, and print what that took beside what the formulas allow."""
    titles = []

    def counted(title: str, *collections: Any) -> Sequence[Any]:
        titles.append(title)
        return passes.compute_quietly(title, *collections)

    pf.pca(da.from_array(expression(8, 16)), 1)  # the workers' imports are no part of a fit
    idle = max(client.run(status_bytes, "VmHWM").values())
    sent, began = psutil.net_io_counters(pernic=True)["lo"].bytes_sent, perf_counter()
    token = passes.compute.set(counted)
    model = pf.pca(x, k)
    passes.compute.reset(token)
    seconds = perf_counter() - began
    sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - sent
    peak = max(client.run(status_bytes, "VmHWM").values())

    (n, d), heights, width = x.shape, whole_samples(x).chunks[0], krylov.block_width(k)
    steps, copies = sum("Components" in title for title in titles), len(heights) + WORKERS + 1
    moved = 8 * (copies * d * (4 + width * (steps + 1)) + n * (k + 16))
    kept = min(passes.KEPT_SHARE * limit, 2 * n * d / WORKERS)
    held = idle + kept + 4 * 8 * max(heights) * d + 8 * 8 * d * width + 50 * MB
    print(f"  {n:,} x {d:,} in {len(heights)} blocks: {seconds:.1f} s")
    print(f"  passes: {len(titles)}, of which {steps} for the components")
    print(f"  moved: {sent / MB:.0f} MB; formula {moved / MB:.0f} MB")
    print(
        f"  a worker's peak: {peak / MB:.0f} MB, idle {idle / MB:.0f}; formula {held / MB:.0f} MB"
    )
    return model


def cohort() -> None:
    print("cohort, already in the workers' memory")
    x, k = workload("cohort")
    exact, limit = pf.pca(x, k).scores, 4 << 30
    with local_client(WORKERS, limit) as client, passes.large_graphs():
        blocks = da.from_array(x, chunks=(len(x) // WORKERS, -1)).persist()
        passes.distributed.wait(blocks)
        client.rebalance()
        print(f"  our error: {error_of(audited_fit(client, blocks, k, limit).scores, exact):.0e}")
        for iterations in range(2, 40, 2):
            if (error := error_of(compressed_scores(blocks, k, iterations), exact)) < ACCURACY:
                break
        print(f"  svd_compressed's error with {iterations} power iterations: {error:.0e}")
        seconds = race(
            {
                "in memory": partial(pf.pca, x, k),
                "on Dask": partial(pf.pca, blocks, k),
                "svd_compressed": partial(compressed_scores, blocks, k, iterations),
            }
        )
    print("  " + "   ".join(f"{name} {taken:.2f} s" for name, taken in seconds.items()))
    judge("over in memory", seconds["on Dask"] / seconds["in memory"], most=3)
    judge("over svd_compressed", seconds["on Dask"] / seconds["svd_compressed"], most=1)


def disk() -> None:
    print("A .npy file larger than the workers' memory")
    limit, repeats = 1 << 30, 54
    base, rng = expression(1_000, 20_000), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "x.npy")
        stored = np.lib.format.open_memmap(path, "w+", float, (repeats * len(base), base.shape[1]))
        for part in np.split(stored, repeats):
            part[:] = base + rng.normal(0, 0.5, base.shape)
        stored.flush()
        with local_client(WORKERS, limit) as client:
            model = audited_fit(client, open_blocks(path, samples_in_rows=True), 10, limit)
        error = error_of(model.scores, pf.pca(stored).scores)
        print(f"  error against the fit in memory: {error:.0e}")
        judge("size over the workers' total limit", stored.nbytes / (WORKERS * limit), least=4)


def main() -> None:
    shipped_library("blocks")
    run_parts([cohort, disk])


if __name__ == "__main__":
    main()
