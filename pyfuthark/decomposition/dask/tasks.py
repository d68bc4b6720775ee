"""What is done to one block, or to two partial results: pure calls into `fut/blocks.fut`."""

from typing import Any, NamedTuple, Self

import numpy as np

from pyfuthark.binding.program import context_of
from pyfuthark.binding.shipped import shipped_program
from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.arrays import Doubles, Integers, Record
from pyfuthark.decomposition.bad_values import Demands, naming_bad_values
from pyfuthark.decomposition.conversion import as_matrix
from pyfuthark.decomposition.dask.blocks import DaskArray
from pyfuthark.decomposition.fitted import Measures
from pyfuthark.decomposition.settings import Settings
from pyfuthark.decomposition.value_notices import about_values

# Spare memory that a context holds between calls. It counts against a worker's limit.
_KEPT_BYTES = 48 << 20


class Problem(NamedTuple):
    """What the tasks know from the start."""

    settings: Settings
    n_samples: int
    n_features: int
    threads: int

    @classmethod
    def of(cls, x: DaskArray, settings: Settings, threads: int | None) -> Self:
        # Dask runs a task for each core, so more threads in a task would oversubscribe them.
        return cls(settings, x.shape[0], x.shape[1], threads or 1)


class Plan(NamedTuple):
    """What the passes have found so far, as the records of these names in `fut/blocks.fut`."""

    threads: int
    mapping: Record
    weighting: Record | None = None


class Block(NamedTuple):
    """Samples as they are kept between passes: their ranks or, with no normalisation, values."""

    samples: Record
    census: Record
    target_share: Doubles
    notices: list[str]


class Moments(NamedTuple):
    moments: Record
    notices: list[str]


def call(entry: str, *arguments: object, threads: int | None) -> Any:
    program = shipped_program("blocks", threads)
    context_of(program).kept_bytes = _KEPT_BYTES
    return program[entry](*arguments)


def reaching(samples: object, problem: Problem) -> Doubles:
    least = kernel.least_value(problem.settings)
    counts: Integers = call("reaching", _doubles(samples), least, threads=problem.threads)
    return counts.astype(np.float64)


def check(samples: object, problem: Problem, kept: Integers | None, first_row: int) -> Block:
    """Check and rank a block."""
    x, settings = _doubles(samples), problem.settings
    columns = kernel.columns_of(kept, problem.n_features)
    options = kernel.options_of(settings, problem.n_features)
    result = call("check", x, columns, options, problem.n_samples, threads=problem.threads)
    # By its name, a variant can leave its context.
    block = result["block"] | {"refusal": result["block"]["refusal"].name}
    with naming_bad_values(x, Demands.of_fit(settings), first_row=first_row):
        kernel.accept(block["refusal"], x.dtype, kept)
    notices = about_values(x, settings) if first_row == 0 else []
    return Block(block, result["census"], result["share"], notices)


def target_share(block: Block) -> Doubles:
    return block.target_share


def observed_means(block: Block, plan: Plan) -> Record:
    means: Record = call("observed_means", block.samples, plan.mapping, threads=plan.threads)
    return means


def moments(block: Block, plan: Plan) -> Moments:
    found = call("moments", block.samples, plan.mapping, threads=plan.threads)
    return Moments(found, block.notices)


def cross_products(block: Block, plan: Plan) -> Doubles:
    """`A.T @ A`, where A is the block's centred and weighted samples."""
    products: Doubles = _centred("cross_products", block, plan)
    return products


def image(block: Block, plan: Plan, vectors: Doubles) -> Doubles:
    """`vectors @ A.T @ A`."""
    rows: Doubles = _centred("image", block, plan, vectors)
    return rows


def boxes(samples: object, problem: Problem, columns: Integers) -> Record:
    """The box plots of these `columns`, from the samples as they were given."""
    found: Record = call(
        "boxes", _doubles(samples), columns, problem.settings.log2, threads=problem.threads
    )
    return found


def scores(
    block: Block,
    plan: Plan,
    vectors: Doubles,
    unit: float,
    complete: bool,
    used_boxes: Record | None = None,
) -> tuple[Doubles, Measures]:
    """`A @ vectors.T`, and the measures. Without `used_boxes`, the block has what they need."""
    assert plan.weighting is not None
    used = plan.weighting["used"]
    if used_boxes is None and plan.mapping["options"]["quantile"]:
        used_boxes = block.samples["boxes"]
    elif used_boxes is None:
        x = block.samples["x"]
        values = x["values"].reshape(x["samples"], x["features"])
        used_boxes = call("boxes", values, used, False, threads=plan.threads)
    result = _centred("scores", block, plan, vectors, used_boxes, unit, complete)
    return result["scores"], Measures.of(block.census, result["measures"], len(used))


def add(a: Doubles, b: Doubles) -> Doubles:
    total: Doubles = call("add", a.ravel(), b.ravel(), threads=1).reshape(a.shape)
    return total


def pool_means(a: Record, b: Record) -> Record:
    means: Record = call("pooled_means", a, b, threads=1)
    return means


def pool(a: Moments, b: Moments) -> Moments:
    return Moments(call("pooled_moments", a.moments, b.moments, threads=1), a.notices)


def _doubles(samples: object) -> Doubles:
    """A block is computed in float64, whatever its own type."""
    return as_matrix(samples)[0].astype(np.float64, copy=False)


def _centred(entry: str, block: Block, plan: Plan, *more: object) -> Any:
    return call(entry, block.samples, plan.mapping, plan.weighting, *more, threads=plan.threads)
