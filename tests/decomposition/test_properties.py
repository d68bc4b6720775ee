"""Seeded agreement with the reference, over awkward shapes, values and options."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import pyfuthark as pf

pytestmark = pytest.mark.filterwarnings("ignore::pyfuthark.Notice")

TIES = st.sampled_from(["midrank", "mean"])
THREADS = st.sampled_from([1, 2, 3])


@st.composite
def matrices(draw, gaps):
    """Values above -1, with at least two observed in each sample."""
    n, d = draw(st.integers(2, 45)), draw(st.integers(2, 70))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    match draw(st.sampled_from(["smooth", "counts", "binary", "low rank", "copies"])):
        case "smooth":
            x = rng.lognormal(rng.normal(size=d), 1, (n, d))
        case "counts":
            x = rng.poisson(rng.exponential(2, d), (n, d)).astype(float)
        case "binary":
            x = rng.integers(0, 2, (n, d)).astype(float)
        case "low rank":
            x = rng.random((n, 2)) @ rng.random((2, d))
        case "copies":
            x = rng.random((3, d))[rng.integers(0, 3, n)]
    if gaps:
        x[:, 2:][rng.random((n, d - 2)) < draw(st.sampled_from([0.005, 0.05, 0.6]))] = np.nan
    return x


@settings(max_examples=150)
@given(st.booleans().flatmap(matrices), TIES, st.none() | st.integers(1, 150), THREADS)
def test_normalisation(assert_close, x, ties, length, threads):
    target = None if length is None else np.random.default_rng(length).normal(size=length)
    assert_close(
        pf.quantile_normalize(x, target=target, ties=ties, threads=threads),
        pf.reference.quantile_normalize(x, target=target, ties=ties),
        1e-12,
    )


@settings(max_examples=200)
@given(st.data(), st.booleans(), THREADS)
def test_pca(data, gaps, threads):
    x = data.draw(matrices(gaps))
    options = {
        "quantile": data.draw(st.booleans()),
        "ties": data.draw(TIES),
        "log2": data.draw(st.booleans()),
        "top": data.draw(st.none() | st.integers(1, 80)),
        "scale": data.draw(st.booleans()),
        "missing": data.draw(st.sampled_from(["drop", "mean"])) if gaps else "raise",
        "min_value": data.draw(st.none() | st.sampled_from([0.0, 0.5, 1.0])),
        "min_samples": data.draw(st.none() | st.sampled_from([1, 2, 0.4])),
    }
    try:
        most = min(len(x) - 1, len(pf.reference.pca(x, **options).used))
    except ValueError:
        with pytest.raises(
            ValueError, match=r"no feature is left|too few features|needs at least 2"
        ):
            pf.pca(x, **options)
        return
    verification = pf.verify(x, data.draw(st.integers(1, most)), threads=threads, **options)
    assert verification.ok, verification


@given(matrices(gaps=False), TIES, st.booleans())
def test_transform_of_the_training_samples_gives_their_scores(assert_close, x, ties, log2):
    model = pf.pca(x, ties=ties, log2=log2, top=20)
    assume(model.total_variance > 1e-6)
    assert_close(model.transform(x), model.scores)
    assert np.allclose(model.transform(x[-1:]), model.scores[-1:])
