"""What is done to one block, or to two partial results: pure calls into `fut/blocks.fut`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyfuthark.binding.shipped import shipped_program
from pyfuthark.decomposition import notices
from pyfuthark.decomposition.bad_values import Demands, naming_bad_values
from pyfuthark.decomposition.inputs import as_matrix
from pyfuthark.decomposition.kernel import refusals
from pyfuthark.decomposition.settings import Settings

Doubles = NDArray[np.float64]

# Spare memory that a context holds between calls. It counts against a worker's limit.
_KEPT_BYTES = 48 << 20


class Plan(NamedTuple):
    """What the tasks need to know, filled in as the passes find it."""

    settings: Settings
    n_samples: int
    n_features: int
    threads: int
    target: Doubles = np.zeros(0)
    used: NDArray[np.int64] = np.zeros(0, np.int64)
    centre: Doubles = np.zeros(0)
    weight: Doubles = np.zeros(0)


class Block(NamedTuple):
    """Samples as they are kept between passes: their ranks or, with no normalisation, values."""

    n_samples: int
    values: Doubles
    low: NDArray[np.uint16]
    high: NDArray[np.uint16]
    observed: NDArray[np.int64]
    target_share: Doubles
    looks_like_counts: bool


class Moments(NamedTuple):
    n_samples: int
    mean: Doubles
    deviation: Doubles
    looks_like_counts: bool


def call(entry: str, *arguments: object, threads: int | None) -> Any:
    program = shipped_program("blocks", threads)
    program._context.kept_bytes = _KEPT_BYTES
    with refusals():
        return program[entry](*arguments)


def take_in(samples: object, plan: Plan, first_row: int) -> Block:
    """Check and rank a block. It is computed in float64, whatever its own type."""
    settings = plan.settings
    x = as_matrix(samples)[0].astype(np.float64, copy=False)
    options = settings.log2, settings.quantile, settings.missing == "drop"
    with naming_bad_values(x, Demands.of_fit(settings), first_row=first_row):
        parts = call("take_in", x, *options, plan.n_samples, threads=plan.threads)
    counts = first_row == 0 and not settings.log2 and notices.looks_like_counts(x)
    return Block(len(x), *parts, counts)  # type: ignore[call-arg]


def bytes_a_value(settings: Settings, n_features: int) -> int:
    """The size of a `Block`. See `fut/codes.fut` for that of a rank."""
    if not settings.quantile:
        return 8
    return 2 if n_features <= 2**15 else 4


def target_share(block: Block) -> Doubles:
    return block.target_share


def moments(block: Block, plan: Plan) -> Moments:
    mean, deviation = call("moments", *_normalized(block, plan), threads=plan.threads)
    return Moments(block.n_samples, mean, deviation, block.looks_like_counts)


def cross_products(block: Block, plan: Plan) -> Doubles:
    """`A.T @ A`, where A is the block's centred and weighted samples."""
    products: Doubles = call("cross_products", *_centred(block, plan), threads=plan.threads)
    return products


def image(block: Block, plan: Plan, vectors: Doubles) -> Doubles:
    """`A.T @ A @ vectors.T`."""
    columns: Doubles = call("image", *_centred(block, plan), vectors, threads=plan.threads)
    return columns


def scores(block: Block, plan: Plan, vectors: Doubles) -> Doubles:
    """`A @ vectors.T`."""
    rows: Doubles = call("scores", *_centred(block, plan), vectors, threads=plan.threads)
    return rows


def add(a: Doubles, b: Doubles) -> Doubles:
    total: Doubles = call("add", a.ravel(), b.ravel(), threads=1).reshape(a.shape)
    return total


def pool(a: Moments, b: Moments) -> Moments:
    mean, deviation = call("pool", *a[:3], *b[:3], threads=1)
    return Moments(a.n_samples + b.n_samples, mean, deviation, a.looks_like_counts)


def _normalized(block: Block, plan: Plan) -> tuple[Any, ...]:
    """The block as `fut/matrix.fut` holds a matrix. Looking ranks up is cheap."""
    values, low, high = block.values, block.low, block.high
    if plan.settings.quantile:
        ranks = plan.n_features, low, high, block.observed
        mean_ties = plan.settings.ties == "mean"
        values, low, high = call("normalise", *ranks, plan.target, mean_ties, threads=plan.threads)
    return block.n_samples, plan.n_features, values, low, high


def _centred(block: Block, plan: Plan) -> tuple[Any, ...]:
    return *_normalized(block, plan), plan.used, plan.centre, plan.weight
