"""Dask arrays on real worker processes, over loopback."""

import os
import signal
from functools import partial

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf
from pyfuthark.binding.shipped import shipped_library
from pyfuthark.cli.main import main
from pyfuthark.cli.pca.cluster import local_client
from pyfuthark.decomposition.dask import blocks, fitting, krylov, passes

pytestmark = pytest.mark.filterwarnings("ignore::pyfuthark.Notice", "ignore:Sending large graph")

RESULTS = ["scores", "components", "explained_variance", "mean", "design", "basis"]


@pytest.fixture(scope="module")
def cluster():
    shipped_library("blocks")  # built once, rather than waited for by every worker
    with local_client(2, 1 << 30) as client:
        yield client


@pytest.fixture
def client(cluster, monkeypatch):
    # Or else every matrix here would be joined into one block.
    monkeypatch.setattr(blocks, "_SMALLEST_SHARE", 10**12)
    cluster.wait_for_workers(2)
    return cluster


@pytest.fixture(params=["covariance", "krylov"])
def solver(request, monkeypatch):
    monkeypatch.setattr(fitting, "FEW_FEATURES", 10**4 if request.param == "covariance" else 0)


def ragged(x):
    """Chunks of one sample, of a few and of many, cut across the features too."""
    n, d = x.shape
    heights = (1, 1, 3, n // 2 - 5, n - n // 2) if n > 10 else (1,) * n
    return da.from_array(x, chunks=(heights, (d // 3, d - d // 3)))


@pytest.mark.exhaustive
def test_real_matrices(client, variant, read, assert_close):
    matrix, expected, options = variant
    x = read(matrix).T.to_numpy()
    scores = read(expected / "scores.tsv")
    assert_close(pf.pca(ragged(x), scores.shape[1], **options).scores, scores, 1e-8)


@pytest.mark.exhaustive
def test_a_real_matrix_in_chunks_of_one_sample(client, shared, read, assert_close):
    folder = shared / "data" / "golub"
    x = read(folder / "matrix.tsv.gz").T.to_numpy()
    scores = read(folder / "expected" / "qn" / "scores.tsv")
    assert_close(pf.pca(da.from_array(x, chunks=(1, -1)), scores.shape[1]).scores, scores, 1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ties": "mean", "log2": True},
        {"quantile": False, "scale": True},
        {"quantile": False, "log2": True, "missing": "drop"},
        {"top": 300, "scale": True, "missing": "drop"},
        {"min_value": 10, "min_samples": 0.5, "top": 200, "missing": "mean"},
    ],
    ids=str,
)
def test_every_option_gives_the_model_of_memory(client, solver, options, simulate, assert_close):
    x = simulate(40, 400).round(1)
    x[:, 7] = 3
    if "missing" in options:
        x[[0, 25], [5, 200]] = np.nan
    ours, expected = pf.pca(ragged(x), 4, **options), pf.pca(x, 4, **options)
    for name in RESULTS:
        assert_close(getattr(ours, name), getattr(expected, name))
    assert ours.total_variance == pytest.approx(expected.total_variance, rel=1e-12)
    assert ours.used.tolist() == expected.used.tolist()


@pytest.mark.parametrize(
    "spectrum",
    [[1.0] * 30, [5.0] * 9 + [1.0] * 40, [3.0, 2.0], np.linspace(1, 0.9, 150).tolist()],
    ids=["flat", "repeated", "rank-2", "slow"],
)
def test_hard_spectra(client, solver, spectrum, assert_close):
    rng = np.random.default_rng(1)
    left = rng.normal(size=(200, len(spectrum)))
    left = np.linalg.qr(left - left.mean(0))[0]
    x = left * spectrum @ np.linalg.qr(rng.normal(size=(300, len(spectrum))))[0].T + 50
    model = pf.pca(da.from_array(x, chunks=(100, -1)), 10, quantile=False)
    assert_close(model.explained_variance, np.square([*spectrum, *[0] * 10][:10]) / 199)
    assert_close(model.components @ model.components.T, np.eye(10))
    centred = x - x.mean(0)
    assert_close(centred.T @ model.scores, model.components.T * model.explained_variance * 199)


def test_an_unconverged_answer_is_not_returned(client, simulate, monkeypatch):
    monkeypatch.setattr(fitting, "FEW_FEATURES", 0)
    monkeypatch.setattr(krylov, "MOST_PASSES", 2)
    with pytest.raises(pf.FutharkError, match="did not converge in 2 passes"):
        pf.pca(ragged(simulate(60, 400)), 10)


def test_the_model_is_ordinary_and_its_transform_lazy(client, simulate, assert_close, tmp_path):
    x = simulate(30, 50)
    pf.pca(ragged(x), 3, top=20).save(tmp_path / "model.npz")
    model = pf.load_model(tmp_path / "model.npz")
    scores = model.transform(ragged(x))
    assert isinstance(scores, da.Array)
    assert_close(scores.compute(), model.scores)
    assert_close(model.transform(x), model.scores)

    x[17, 4] = np.inf
    refused_only_when_computed = model.transform(ragged(x))
    with pytest.raises(ValueError, match=r"sample 17 has an infinite value \(inf\) at feature 4"):
        refused_only_when_computed.compute()


@pytest.mark.parametrize(
    "options", [{}, {"ties": "mean", "log2": True}, {"target": [0, 5, 100]}], ids=str
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_normalisation(client, options, dtype, simulate, assert_close):
    x = simulate(30, 50).round(1).astype(dtype)
    x[3, 9] = np.nan
    ours = pf.quantile_normalize(ragged(x), **options)
    assert ours.dtype == dtype
    assert_close(ours.compute(), pf.quantile_normalize(x, **options), 100 * np.finfo(dtype).eps)


@pytest.mark.parametrize("quantile", [True, False])
def test_the_first_nan_is_named_by_its_place_in_the_whole(client, quantile, simulate):
    x = simulate(30, 50)
    x[[12, 28], [33, 2]] = np.nan
    with pytest.raises(ValueError, match=r"sample 12 has a missing value \(NaN\) at feature 33"):
        pf.pca(ragged(x), quantile=quantile)


def test_killing_a_worker_midway_changes_no_bit(client, simulate, monkeypatch):
    monkeypatch.setattr(fitting, "FEW_FEATURES", 0)
    x = da.from_array(simulate(120, 400), chunks=(10, -1))
    undisturbed = pf.pca(x, 3)
    killed = []

    def kill_in_the_second_pass(title, *collections):
        if title.endswith("pass 2"):
            collections = dask.persist(*collections)
            holder = max(client.has_what().items(), key=lambda held: len(held[1]))[0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return passes.compute_quietly(title, *collections)

    token = passes.compute.set(kill_in_the_second_pass)
    try:
        disturbed = pf.pca(x, 3)
    finally:
        passes.compute.reset(token)
    client.wait_for_workers(2)
    assert killed and killed[0] not in client.run(os.getpid).values()
    assert np.array_equal(disturbed.design, undisturbed.design)
    assert np.array_equal(disturbed.basis, undisturbed.basis)


@pytest.mark.parametrize(("share", "each_pass"), [(passes.KEPT_SHARE, False), (0, True)])
def test_blocks_are_ranked_once_if_there_is_room(client, share, each_pass, simulate, monkeypatch):
    monkeypatch.setattr(passes, "KEPT_SHARE", share)
    with pf.profile() as profile:
        pf.pca(da.from_array(simulate(80, 50), chunks=(10, -1)), 2)
    assert (profile.calls.entry == "check").sum() == 8 * (4 if each_pass else 1)


def test_the_workers_counters_come_back(client, simulate):
    with pf.profile() as profile:
        pf.pca(da.from_array(simulate(400, 500), chunks=(10, -1)), 2)
    names = {str(worker["name"]) for worker in client.scheduler_info()["workers"].values()}
    assert names <= set(profile.counters.worker)
    assert set(profile.calls[profile.calls.worker.isin(names)].threads) == {1}
    assert (profile.counters.groupby("worker").iterations.sum() > 0).all()


def test_the_table_of_values_is_made_once(client, solver, simulate):
    with pf.profile() as profile:
        pf.pca(da.from_array(simulate(80, 400), chunks=(10, -1)), 2)
    assert (profile.calls.entry == "table").sum() == 1


@pytest.mark.parametrize("threads", [1, 3])
def test_the_calling_process_keeps_to_the_threads_asked_for(client, solver, threads, simulate):
    with pf.profile() as profile:
        pf.pca(da.from_array(simulate(80, 400), chunks=(40, -1)), 2, threads=threads)
    here = profile.calls[~profile.calls.worker.isin([*map(str, client.cluster.workers)])]
    assert set(here.threads) == {1, threads}


@pytest.fixture
def outdated_worker(client):
    """One that calls itself what every release before 0.2.0 did."""

    def set_version(version):
        import pyfuthark

        pyfuthark.__version__ = version

    address = min(client.nthreads())
    client.run(set_version, "0.1.0", workers=[address])
    yield address
    client.run(set_version, pf.__version__, workers=[address])


def test_a_worker_with_another_version_is_refused(outdated_worker, simulate):
    x = simulate(30, 50)
    for use in (pf.pca, pf.quantile_normalize, pf.pca(x).transform):
        with pytest.raises(ValueError, match=f"but 0.1.0 on the Dask worker {outdated_worker}"):
            use(ragged(x))


def test_so_is_one_that_joins_later(outdated_worker, simulate, monkeypatch):
    monkeypatch.setattr(fitting, "check_workers", lambda: None)
    with pytest.raises(ValueError, match=r"but 0\.1\.0 on the Dask worker"):
        pf.pca(da.from_array(simulate(80, 50), chunks=(5, -1)))


def test_blocks_are_joined_and_cut_to_a_useful_size():
    assert blocks.block_heights((1,) * 25, most=80) == (10, 10, 5)
    assert blocks.block_heights((200, 30), most=80) == (66, 67, 67, 30)


def test_unknown_chunks_and_wrong_ranks_are_refused():
    x = da.ones((10, 4))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        pf.pca(x[x[:, 0] > 0])
    with pytest.raises(ValueError, match="2 dimensions"):
        pf.pca(x[0])


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("x.zarr", "scheduler"),
        ("x.npy", "scheduler"),
        ("x.npy", "local workers"),
        pytest.param("x.zarr", "local workers", marks=pytest.mark.exhaustive),
    ],
)
def test_the_command(client, name, where, simulate, assert_close, tmp_path, monkeypatch, capfd):
    x = simulate(30, 50)
    store = partial(np.save, arr=x.T) if name == "x.npy" else da.from_array(x.T, (20, 7)).to_zarr
    store(str(tmp_path / name))
    arguments = ["pca", str(tmp_path / name), "-k", "3", "-o", str(tmp_path / "out")]
    if where == "scheduler":
        arguments += ["--scheduler", client.scheduler.address]
    else:
        monkeypatch.setattr("pyfuthark.io.stored.usable_memory", lambda: 1000)
    monkeypatch.setattr("sys.argv", ["pyfuthark", *arguments])
    with pytest.raises(SystemExit) as ended:
        main()
    said = capfd.readouterr().err
    assert not ended.value.code, said
    assert ("local workers" in said) == (where == "local workers")
    scores = pd.read_csv(tmp_path / "out" / "scores.tsv", sep="\t", index_col=0)
    assert_close(scores, pf.pca(x, 3).scores)
