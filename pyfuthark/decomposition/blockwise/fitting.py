"""The passes of a fit, in order: target, moments, components, scores."""

from itertools import count
from typing import Any

import numpy as np

from pyfuthark.decomposition.blockwise import krylov, tasks
from pyfuthark.decomposition.blockwise.blocks import DaskArray, first_rows
from pyfuthark.decomposition.blockwise.passes import Blocks, shared
from pyfuthark.decomposition.blockwise.tasks import Doubles, Plan, call
from pyfuthark.decomposition.inputs import working_type
from pyfuthark.decomposition.kernel import Fit, Floats
from pyfuthark.decomposition.settings import Settings

# Up to here a covariance matrix (32 MiB) is cheaper to form and send than ten Krylov passes.
FEW_FEATURES = 2048


def fit(x: DaskArray, k: int, settings: Settings, threads: int | None) -> tuple[Fit, bool]:
    """As `kernel.fit`, for blocks of whole samples, and whether they look like raw counts."""
    n, d = x.shape
    plan = plan_for(x, settings, threads)
    sizes = [rows * d * tasks.bytes_a_value(settings, d) for rows in x.chunks[0]]
    blocks = taken_in(x, plan).kept(sizes)
    if settings.quantile:
        plan = plan._replace(target=target_of(blocks))

    moments = blocks.map(tasks.moments, shared(plan)).reduce("Means and variances", tasks.pool)
    top = min(settings.top or d, d)
    used, incomplete, constant, centre, weight = call(
        "standardise", moments.mean, moments.deviation, top, settings.scale, threads=1
    )
    k = min(k, len(used))
    vectors, scores = np.zeros((0, 0)), np.zeros((n, 0))
    if k > 0:
        sent = shared(plan._replace(used=used, centre=centre, weight=weight)).persist()
        vectors = _leading_vectors(blocks, sent, len(used), k)
        scores = np.concatenate(blocks.map(tasks.scores, sent, shared(vectors)).gather("Scores"))

    statistics = moments.mean[used], moments.deviation[used], settings.scale
    design, basis, components, variance, total, deviations = call(
        "assemble", scores, vectors, *statistics, threads=None
    )
    dtype = working_type(x.dtype)
    result = Fit(
        design=_rounded(design, dtype),
        basis=_rounded(basis, dtype),
        components=_rounded(components, dtype),
        explained_variance=_rounded(variance, dtype),
        total_variance=float(total),
        deviations=_rounded(deviations, dtype) if settings.scale else None,
        target=_rounded(plan.target, dtype) if settings.quantile else None,
        used=used,
        incomplete=int(incomplete),
        constant=int(constant),
    )
    return result, moments.looks_like_counts


def plan_for(x: DaskArray, settings: Settings, threads: int | None) -> Plan:
    # Dask runs a task for each core, so more threads in a task would oversubscribe them.
    return Plan(settings, x.shape[0], x.shape[1], threads or 1)


def taken_in(x: DaskArray, plan: Plan) -> Blocks:
    return Blocks(list(x.to_delayed().ravel())).map(tasks.take_in, plan, each=first_rows(x))


def target_of(blocks: Blocks) -> Doubles:
    target: Doubles = blocks.map(tasks.target_share).reduce("Target distribution", tasks.add)
    return target


def _leading_vectors(blocks: Blocks, plan: Any, size: int, k: int) -> Doubles:
    if size <= max(FEW_FEATURES, krylov.basis_rows(k)):
        products = blocks.map(tasks.cross_products, plan).reduce("Covariance", tasks.add)
        vectors: Doubles = call("eigenvectors", products, k, threads=None)
        return vectors

    numbers = count(1)

    def apply(vectors: Doubles) -> Doubles:
        images = blocks.map(tasks.image, plan, shared(vectors))
        image: Doubles = images.reduce(f"Components, pass {next(numbers)}", tasks.add)
        return image

    return krylov.leading_vectors(apply, size, k)


def _rounded(values: Doubles, dtype: np.dtype[Any]) -> Floats:
    with np.errstate(over="ignore"):  # the caller reports an infinite variance
        return values.astype(dtype, copy=False)
