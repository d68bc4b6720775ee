"""A recording as a notebook shows it: a fragment of HTML with no script."""

from pyfuthark.pages.rendering import render
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views import hot_lines, names, overview
from pyfuthark.profiling.views.call_tree import short_tree
from pyfuthark.profiling.views.no_findings import no_findings
from pyfuthark.support.wording import duration


def notebook_html(data: ProfileData) -> str:
    """The findings, the breakdown, the call tree, and the hottest lines and tasks."""
    return render(
        __package__,
        "notebook.html",
        whole=data,
        hot_lines=hot_lines,
        short_tree=short_tree,
        no_findings=no_findings,
        overview=overview,
        names=names,
        duration=duration,
    )
