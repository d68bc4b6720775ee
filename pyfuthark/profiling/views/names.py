"""How the views write names and places."""

import re

from pyfuthark.profiling import locations

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def text_of(cell: object) -> str:
    """A table's cell as text that cannot steer a terminal. A missing cell is empty."""
    return _CONTROL.sub("\ufffd", cell) if isinstance(cell, str) else ""


def short_name(task: object) -> str:
    return text_of(task).removeprefix("futhark_mc_")


def short_location(location: object) -> str:
    return text_of(locations.short(location)) if isinstance(location, str) else ""
