"""Large sample sheets, and projecting one sample whose features are in another order.

python -m benchmarks.sheets [wide] [long] [reordered]

Times are of the processor, and the least of three.
"""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import pyfuthark as pf
from benchmarks.timing import run_parts

RANDOM = np.random.default_rng(0)


def show(what: str, job: Callable[[], object]) -> None:
    times = []
    for _ in range(3):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    print(f"  {what:<34}{min(times):7.2f} s", flush=True)


def matrix(n_samples: int, n_features: int) -> pd.DataFrame:
    values = RANDOM.normal(size=(n_samples, n_features)) + RANDOM.normal(10, 2, n_features)
    return pd.DataFrame(values).add_prefix("gene").add_prefix("sample_", axis=0)


def use(sheet: pd.DataFrame) -> None:
    print(f"a sheet of {len(sheet):,} rows and {sheet.shape[1]:,} columns")
    model = pf.pca(matrix(len(sheet), 20), 5)
    sheet = sheet.set_axis(model.scores.index).rename_axis("sample").sample(frac=1, random_state=0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sheet.to_csv(folder / "sheet.csv")
        show("associations, from a path", lambda: model.associations(folder / "sheet.csv"))
        show("associations, from a DataFrame", lambda: model.associations(sheet))
        show("with_sheet and save", lambda: model.with_sheet(sheet).save(folder / "model.npz"))
        show("load, then associations", lambda: pf.load_model(folder / "model.npz").associations())
        show("report", lambda: model.report(folder / "report.html", folder / "sheet.csv"))


def wide() -> None:
    for width in (1000, 2000):
        traits = pd.DataFrame(RANDOM.normal(size=(100, width)).round(2)).add_prefix("trait")
        labels = {name: np.where(traits[name] > 0, "yes", "no") for name in traits.columns[::4]}
        use(pd.DataFrame(dict(traits.items()) | labels))


def long() -> None:
    for n in (50_000, 100_000):
        columns = {
            "group": RANDOM.choice(["control", "low", "high"], n),
            "batch": RANDOM.integers(1, 30, n),
            "age": RANDOM.integers(18, 90, n),
            "purity": RANDOM.random(n).round(4),
            "reads": RANDOM.integers(10**6, 10**8, n),
            "tube": [f"T{number}" for number in RANDOM.permutation(n)],
        }
        use(pd.DataFrame(columns))


def reordered() -> None:
    x = matrix(10, 200_000)
    model, one = pf.pca(x, 3), x.iloc[:1]
    shuffled = one.sample(frac=1, axis=1, random_state=0)
    print("projecting one sample of 200,000 features")
    show("in the model's order", lambda: model.transform(one))
    show("in another order", lambda: model.transform(shuffled))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_parts([wide, long, reordered])
