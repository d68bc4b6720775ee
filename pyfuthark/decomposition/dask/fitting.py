"""The passes of a fit, in order: filter, target, fillings, moments, components, scores."""

from itertools import count
from typing import Any

import numpy as np

from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.arrays import Doubles, Integers
from pyfuthark.decomposition.conversion import working_type
from pyfuthark.decomposition.dask import krylov, tasks
from pyfuthark.decomposition.dask.blocks import DaskArray, first_rows
from pyfuthark.decomposition.dask.passes import Blocks, check_workers, shared
from pyfuthark.decomposition.dask.tasks import Plan, Problem, call
from pyfuthark.decomposition.fitted import Fit, Measures
from pyfuthark.decomposition.settings import Settings

# Up to here a covariance matrix (32 MiB) is cheaper to form and send than ten Krylov passes.
FEW_FEATURES = 2048


def fit(x: DaskArray, k: int, settings: Settings, threads: int | None) -> tuple[Fit, list[str]]:
    """As `kernel.fit`, for blocks of whole samples, and the notices on the first block's values."""
    check_workers()
    problem, dtype = Problem.of(x, settings, threads), working_type(x.dtype)
    kept = _kept_features(x, problem)
    columns = kernel.columns_of(kept, problem.n_features)
    row_bytes = int(call("row_bytes", settings.quantile, len(columns), threads=1))
    blocks = checked_blocks(x, problem, kept).kept(rows * row_bytes for rows in x.chunks[0])
    target = target_of(blocks) if settings.quantile else None
    plan = _plan_for(blocks, problem, target)

    moments = blocks.map(tasks.moments, shared(plan)).reduce("Means and variances", tasks.pool)
    options, epsilon = plan.mapping["options"], float(np.finfo(dtype).eps)
    features = call("standardise", options, epsilon, moments.moments, threads=1)
    kernel.accept(features["refusal"].name, dtype)
    used, scaling = features["used"], features["scaling"]
    weighting = {"used": used, "centre": scaling["centre"], "weight": scaling["weight"]}
    sent = shared(plan._replace(weighting=weighting)).persist()

    rank = min(problem.n_samples - 1, len(used))
    vectors, route = _leading_vectors(blocks, sent, len(used), min(k, rank), threads)
    # Ranks give the boxes of all the ranked features, but those of fewer need the values again.
    reread = settings.quantile and len(used) < len(columns)
    boxes = _given(x).map(tasks.boxes, problem, shared(columns[used])).items if reread else ()
    last = blocks.map(tasks.scores, sent, shared(vectors), scaling["unit"], k >= rank, each=boxes)
    scores, measures = zip(*last.gather("Scores"), strict=True)

    result = kernel.fit_of(
        call("model", scaling, np.concatenate(scores), vectors, threads=threads),
        features,
        Measures.joined(measures),
        target=target,
        kept=kept,
        route=route,
        dtype=dtype,
        settings=settings,
        n_features=problem.n_features,
    )
    return result, moments.notices


def checked_blocks(x: DaskArray, problem: Problem, kept: Integers | None) -> Blocks:
    return _given(x).map(tasks.check, problem, shared(kept), each=first_rows(x))


def target_of(blocks: Blocks) -> Doubles:
    target: Doubles = blocks.map(tasks.target_share).reduce("Target distribution", tasks.add)
    return target


def _given(x: DaskArray) -> Blocks:
    return Blocks(list(x.to_delayed().ravel()))


def _kept_features(x: DaskArray, problem: Problem) -> Integers | None:
    if not problem.settings.filters:
        return None
    reaching = _given(x).map(tasks.reaching, problem).reduce("Filter", tasks.add)
    return kernel.passing(reaching, problem.n_samples, problem.settings)


def _plan_for(blocks: Blocks, problem: Problem, target: Doubles | None) -> Plan:
    """How the blocks become values. The table is made here, once for all blocks and passes."""
    mapping = {
        "options": kernel.options_of(problem.settings, problem.n_features),
        "table": np.zeros(0) if target is None else call("table", target, threads=1),
        "fillings": np.zeros(0),
    }
    if problem.settings.missing in ("mean", "low"):
        parts = blocks.map(tasks.observed_means, shared(Plan(problem.threads, mapping)))
        means = parts.reduce("Means of the observed values", tasks.pool_means)
        mapping = mapping | {"fillings": call("fillings_of", means, threads=1)}
    return Plan(problem.threads, mapping)


def _leading_vectors(
    blocks: Blocks, plan: Any, size: int, k: int, threads: int | None
) -> tuple[Doubles, str]:
    """The first `k` components, and the name of the route to them."""
    if k == 0:
        return np.zeros((0, size)), "none"
    if size <= max(FEW_FEATURES, krylov.basis_rows(k)):
        products = blocks.map(tasks.cross_products, plan).reduce("Covariance", tasks.add)
        return krylov.eigenvectors(products, k, threads), "covariance"

    numbers = count(1)

    def apply(vectors: Doubles) -> Doubles:
        images = blocks.map(tasks.image, plan, shared(vectors))
        image: Doubles = images.reduce(f"Components, pass {next(numbers)}", tasks.add)
        return image

    return krylov.leading_vectors(apply, size, k, threads), "krylov"
