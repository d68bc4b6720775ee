"""A run's results as labelled tables and as text for the terminal."""

import numpy as np
import pandas as pd

from pyfuthark.decomposition.model import Model
from pyfuthark.decomposition.report import summary
from pyfuthark.decomposition.report.study import Study

# Each table's file, and what its first column is called.
TABLES = {
    "scores.tsv": "sample",
    "loadings.tsv": "feature",
    "variance.tsv": "component",
    "quality.tsv": "sample",
    "associations.tsv": "covariate",
}


def tables(model: Model, study: Study) -> dict[str, pd.DataFrame]:
    subject = study.parts[-1]
    assert study.associations is not None
    return {
        "scores.tsv": subject.scores,
        "loadings.tsv": pd.DataFrame(study.loadings.T, study.features, subject.scores.columns),
        "variance.tsv": _variance(model, study),
        "quality.tsv": subject.quality,
        "associations.tsv": study.associations,
    }


def described(source: str, model: Model, study: Study) -> str:
    facts = {"Input:": source, "Method:": summary.method(study), "Used:": summary.used(study)}
    lines = [f"{name:<8}{value}" for name, value in facts.items()]
    whose = " in the samples that the model was fitted to" if study.projected else ""
    lines += ["", f"Variance explained{whose}", f"{'variance':>18}   share  cumulative"]
    for name, variance, ratio, cumulative in _variance(model, study).itertuples():
        lines.append(f"{name:<6}{variance:>12.6g}{ratio:>8.1%}{cumulative:>12.1%}")
    return "\n".join(lines)


def _variance(model: Model, study: Study) -> pd.DataFrame:
    columns = {
        "variance": np.asarray(model.explained_variance),
        "ratio": study.variance_ratio,
        "cumulative_ratio": study.variance_ratio.cumsum(),
    }
    return pd.DataFrame(columns, index=study.fitted.scores.columns)
