"""Sample and feature ids: naming them in messages, and putting them back on results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyfuthark.decomposition.kernel import Floats

if TYPE_CHECKING:
    import pandas as pd

# An array for an array; a DataFrame or Series for a DataFrame. Only the input tells which.
Table = Any

_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Labels:
    samples: "pd.Index[Any]"
    features: "pd.Index[Any]"


def frame(values: Floats, index: Any, columns: Any, *, copy: bool = False) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(values, index=index, columns=columns, copy=copy)


def component_names(count: int) -> list[str]:
    return [f"PC{number}" for number in range(1, count + 1)]


def listed(names: Sequence[object]) -> str:
    """The first few of `names`, for a message."""
    text = ", ".join(repr(str(name)) for name in names[:_MOST_NAMED])
    others = len(names) - _MOST_NAMED
    return f"{text} and {others:,} more" if others > 0 else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
