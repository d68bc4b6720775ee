"""How the views write names and places."""

from pyfuthark.profiling import locations
from pyfuthark.support.wording import printable


def text_of(cell: object) -> str:
    """A table's cell as text that cannot steer a terminal. A missing cell is empty."""
    return printable(cell) if isinstance(cell, str) else ""


def short_name(task: object) -> str:
    return text_of(task).removeprefix("futhark_mc_")


def short_location(location: object) -> str:
    return text_of(locations.short(location)) if isinstance(location, str) else ""
