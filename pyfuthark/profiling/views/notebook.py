"""A recording as a notebook shows it: a fragment of HTML with no script."""

from pyfuthark.pages.rendering import render
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views import names, overview, units


def notebook_html(data: ProfileData) -> str:
    """The findings, the breakdown and the hottest tasks."""
    return render(
        __package__, "notebook.html", profile=data, overview=overview, names=names, units=units
    )
