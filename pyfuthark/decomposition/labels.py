"""Sample and feature ids: naming them in messages, and putting them back on results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

# An array for an array; a DataFrame or Series for a DataFrame. Only the input tells which.
Table = Any


@dataclass(frozen=True, eq=False)
class Labels:
    samples: "pd.Index[Any]"
    features: "pd.Index[Any]"
    symbols: Mapping[str, str] | None = None
    """Gene symbols by feature id."""
    tables: bool = True
    """Whether results are pandas tables. Those of Polars, Arrow and xarray input are arrays."""


def frame(values: NDArray[Any], index: Any, columns: Any, *, copy: bool = False) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(values, index=index, columns=columns, copy=copy)


def ids_of(n_samples: int, labels: Labels | None) -> "pd.Index[Any]":
    """Samples with no ids are known by their rows."""
    import pandas as pd

    return pd.RangeIndex(n_samples) if labels is None else labels.samples


def spelled(ids: "pd.Index[Any]") -> list[str]:
    """The ids as text, which is how files and saved models hold them."""
    return list(map(str, ids.tolist()))


def component_names(count: int) -> list[str]:
    return [f"PC{number}" for number in range(1, count + 1)]
