"""Sample and feature ids: naming them in messages, and putting them back on results."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyfuthark.decomposition.kernel import Floats

if TYPE_CHECKING:
    import pandas as pd

# An array for an array; a DataFrame or Series for a DataFrame. Only the input tells which.
Table = Any


@dataclass(frozen=True, eq=False)
class Labels:
    samples: "pd.Index[Any]"
    features: "pd.Index[Any]"


def frame(values: Floats, index: Any, columns: Any, *, copy: bool = False) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(values, index=index, columns=columns, copy=copy)


def component_names(count: int) -> list[str]:
    return [f"PC{number}" for number in range(1, count + 1)]
