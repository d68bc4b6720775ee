"""What a notebook shows for a model: its plot where plotly can be drawn, or else its tables."""

from pyfuthark.decomposition.report import summary
from pyfuthark.decomposition.report.scores import figure
from pyfuthark.decomposition.report.study import Study
from pyfuthark.decomposition.report.style import Spec
from pyfuthark.pages.rendering import render
from pyfuthark.support.wording import counted, listed


def notebook_figure(study: Study) -> Spec:
    """A MIME bundle, which JupyterLab and VS Code draw with their own copy of plotly.js."""
    drawn = figure(study)
    components = counted(len(study.variance_ratio), "component")
    title = {
        "text": f"PCA of {summary.used(study)}",
        "subtitle": {"text": f"{study.variance_ratio.sum():.1%} of the variance in {components}"},
        "x": 0.01,
    }
    drawn["layout"] |= {"title": title, "margin": {"t": 72}}
    return {"application/vnd.plotly.v1+json": drawn}


def notebook_html(study: Study) -> str:
    return render(
        __package__,
        "notebook.html",
        study=study,
        used=summary.used(study),
        method=summary.method(study),
        outliers=listed((study.ids[row] for row in study.outliers), most=20),
    )
