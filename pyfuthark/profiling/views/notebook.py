"""A recording as a notebook shows it: a fragment of HTML with no script."""

from pyfuthark.pages.rendering import render
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views import names, overview
from pyfuthark.profiling.views.hot_lines import hot_lines
from pyfuthark.support.wording import duration


def notebook_html(data: ProfileData) -> str:
    """The findings, the breakdown, and the hottest lines and tasks."""
    return render(
        __package__,
        "notebook.html",
        whole=data,
        hot_lines=hot_lines,
        overview=overview,
        names=names,
        duration=duration,
    )
