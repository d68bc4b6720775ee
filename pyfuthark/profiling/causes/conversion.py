"""Time that a call spends outside Futhark, making Python's values into Futhark's and back."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pyfuthark.profiling.causes.evidence import Evidence, Loss
from pyfuthark.support.wording import duration

# A call that converts for longer than this is moving data. Any call takes a tenth of it.
MOVING_NS = 200_000
# With fewer calls, what each of them costs regardless is not worth saving.
MANY_CALLS = 100
# Checking and wrapping values can take this much of a short call, with nothing to cure.
LEAST_OF_THE_RUN = 0.1

_ARGUMENTS = (
    "Convert an array once, with `np.ascontiguousarray(x, dtype)` and the parameter's own type,"
    " and it goes in uncopied. For a `*` parameter, also give it up with `pf.consume(x)`."
)
_RESULTS = (
    "A result is copied if Futhark still needs its memory, as for a constant or a part of an"
    " opaque value. Fetch it once, or return only the part that you need."
)
_CALLS = "Make one call in place of many: pass the inputs as an array, and `map` over it."


def conversion_losses(evidence: Evidence) -> Iterator[Loss]:
    group: Any
    for group, calls in evidence.frames.calls.groupby("group"):
        count, lost_ns = calls["count"].sum(), calls["binding_ns"].sum()
        if lost_ns < LEAST_OF_THE_RUN * calls["wall_ns"].sum():
            continue
        program, entry = calls[["program", "entry"]].iloc[0]
        if _moves_data(calls):
            arguments = calls["arguments_ns"].sum() >= lost_ns / 2
            what, advice = ("arguments", _ARGUMENTS) if arguments else ("results", _RESULTS)
            why = f"mostly for its {what}"
        elif count >= MANY_CALLS:
            why, advice = f"which is {duration(lost_ns / count)} a call", _CALLS
        else:
            continue
        seen = (
            f"`{entry}` runs for {duration(calls['wall_ns'].sum())}{evidence.in_calls(group)}."
            f" Converting and copying values takes another {duration(lost_ns)}, {why}."
        )
        if caller := calls.groupby("caller")["binding_ns"].sum().idxmax():
            seen += f" Most of that is for the call at {caller}."
        yield Loss("conversion", "", "", int(lost_ns), advice, program, seen, entry, group=group)


def _moves_data(calls: pd.DataFrame) -> bool:
    """Whether most of the time is in long conversions, and not in one that was disturbed."""
    long = calls[calls["binding_ns"] >= MOVING_NS * calls["count"]]
    usual = 2 * len(long) >= len(calls) or long["binding_ns"].sum() >= 100 * MOVING_NS
    return bool(usual and 2 * long["binding_ns"].sum() >= calls["binding_ns"].sum())
