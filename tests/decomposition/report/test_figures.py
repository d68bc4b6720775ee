"""The figure that `Model.plot` gives, and what a notebook shows."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

import pyfuthark as pf
from pyfuthark.decomposition.report import summary
from pyfuthark.decomposition.report.columns import batch_column, columns_of
from pyfuthark.decomposition.report.page import box_plots
from pyfuthark.decomposition.report.scores import notebook_figure, notebook_html, plot
from pyfuthark.decomposition.report.study import Correction
from pyfuthark.decomposition.settings import Settings
from tests.decomposition.report.browsing import LONG


def markers(figure):
    """Each drawn sample's trace and place in it, by id."""
    return {
        name: (trace, at)
        for trace in figure.data
        if trace.hovertemplate
        for at, name in enumerate(trace.text)
        if name is not None
    }


def legend(figure):
    shown = [trace for trace in figure.data if trace.showlegend is not False]
    return [trace.name for trace in sorted(shown, key=lambda trace: trace.legendrank or 9999)]


def test_each_sample_lies_at_its_scores_with_its_group_s_colour_and_symbol(study, samples):
    fitted = samples(6, outliers=[4], group=[*"abab", "a", None], batch=[*"11122", None])
    figure = plot(study(fitted), color="group", symbol="batch", x=3, y=1)
    drawn = markers(figure)
    for name, (trace, at) in drawn.items():
        assert [trace.x[at], trace.y[at]] == fitted.scores.loc[name, ["PC3", "PC1"]].tolist()
    colours, shapes = zip(
        *((t.marker.color, t.marker.symbol[at]) for _, (t, at) in sorted(drawn.items())),
        strict=True,
    )
    assert pd.factorize(np.array(colours))[0].tolist() == [0, 1, 0, 1, 0, 2]
    assert pd.factorize(np.array(shapes))[0].tolist() == [0, 0, 0, 1, 1, 2]
    assert figure.layout.xaxis.title.text == "PC3 (12.5%)"
    groups, batches = ["a (3)", "b (2)", "missing (1)"], ["1 (3)", "2 (2)", "missing (1)"]
    assert legend(figure) == [*groups, "outlier (1)", *batches]


def test_one_component_is_plotted_against_the_samples_order(study, samples):
    assert plot(study(samples(2, k=1))).data[0].y == (1, 2)


def test_a_scale_gives_each_sample_its_number(study, samples):
    fitted = samples(4, dose=[9.0, np.nan, 0.5, 2.0], group=[*"aabb"])
    for symbol in (None, "group"):
        figure = plot(study(fitted), color="dose", symbol=symbol)
        drawn = markers(figure)
        assert [t.marker.color[at] for t, at in map(drawn.get, ["S1", "S3", "S4"])] == [9, 0.5, 2]
        assert legend(figure)[0] == "missing (1)"


def test_new_samples_lie_over_the_fitted_ones_and_change_no_colour(study, samples):
    fitted = samples(6, group=[*"bcdbcd"])
    new = samples(["n1", "n2", "n3"], group=["d", "a", None])
    alone = markers(plot(study(fitted), color="group"))
    figure = plot(study(fitted, projected=new), color="group")
    drawn = markers(figure)
    colour = {name: trace.marker.color for name, (trace, _) in drawn.items()}
    assert all(colour[name] == trace.marker.color for name, (trace, _) in alone.items())
    assert colour["n1"] == colour["S3"]
    assert len({colour[name] for name in ("S1", "S2", "S3", "n2", "n3")}) == 5
    assert set(list(drawn)[-3:]) == {"n1", "n2", "n3"}
    groups = ["b (2)", "c (2)", "d (2 + 1 new)", "a (1)", "missing (1)"]
    assert legend(figure) == [*groups, "new, outlined (3)", "fitted, pale (6)"]
    assert legend(plot(study(fitted, projected=new))) == ["new (3)", "fitted (6)"]


def test_no_two_of_forty_groups_look_alike(study, samples):
    figure = plot(study(samples(40, tissue=LONG)), color="tissue")
    rgb = np.array([[*bytes.fromhex(trace.marker.color[1:])] for trace in figure.data]) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    x, y, z = np.cbrt(linear @ np.transpose(to_xyz) / [0.9505, 1, 1.089]).T
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    apart = np.linalg.norm(lab[:, np.newaxis] - lab, axis=2)[np.triu_indices(40, 1)]
    assert apart.min() > 15  # CIE76, in which 2.3 can just be seen


def test_a_long_legend_goes_under_the_plot_in_columns(study, samples):
    layout = plot(study(samples(25, tissue=LONG[:25])), color="tissue").layout
    assert (layout.legend.orientation, layout.height < 900) == ("h", True)


def test_a_notebook_names_an_outlier_whole(study, samples):
    name = "x" * 60 + "_rerun"
    shown = study(samples(["x" * 60, name, "c"], outliers=[1]))
    assert f"Outliers: {name}<" in notebook_html(shown)
    assert plot(shown).data[-1].text[0].replace("<br>", "") == name


def test_a_batch_has_the_colours_that_it_has_in_the_sheet(study, samples):
    fitted = samples(4, lot=[*"abab"])
    for labels, levels in [("abab", ["a", "b"]), ("aabb", ["b", "a"])]:
        batches = pd.Series(pd.Categorical([*labels], ["b", "a"]))
        shown = study(fitted, correction=Correction("lot", batches, [], fitted.scores))
        assert batch_column(shown, shown.correction, columns_of(shown)).levels == levels


def test_a_sheet_s_total_is_not_mistaken_for_the_measured_one(study, samples):
    fitted = samples(3, total=[1.0, 2, 3])
    assert plot(study(fitted), color="total").data[0].marker.color == (1, 2, 3)
    detected = plot(study(fitted), color="detected").data[0].marker.color
    assert list(detected) == fitted.quality["detected"].tolist()


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"color": "sex"}, ValueError, "no column 'sex'"),
        ({"symbol": "donor"}, ValueError, "13 different values, but there are only 12 symbols"),
        ({"x": 0}, ValueError, "counted from 1"),
        ({"y": 4}, ValueError, "has 3 components"),
        ({"x": 1.5}, TypeError, "a component's number"),
    ],
)
def test_a_mistake_is_named(study, samples, arguments, error, cause):
    with pytest.raises(error, match=cause):
        plot(study(samples(13, donor=[*"abcdefghijklm"])), **arguments)


def test_a_notebook_gets_a_figure_and_tables_in_which_names_stay_text(study, samples, markup):
    shown = study(samples([markup, "$a$", "c"], outliers=[0]))
    (figure,) = json.loads(json.dumps(notebook_figure(shown), allow_nan=False)).values()
    assert Figure(figure).layout.title.text == "PCA of 3 samples and 3 of 5 features"
    assert not set("<$") & set("".join(figure["data"][0]["text"]))
    tables = notebook_html(shown)
    assert "87.5%" in tables
    assert "onerror" in tables
    assert "<img" not in tables


@pytest.mark.parametrize("part", range(5))
@pytest.mark.parametrize("shift", [-3, 3])
def test_the_one_extreme_sample_of_many_gets_a_box(study, samples, part, shift):
    fitted = samples(5000, outliers=[77])
    fitted.before[2501, part] += shift
    boxes = box_plots(study(fitted))
    assert len(set(boxes["rows"])) == 200
    assert {77, 2501} <= set(boxes["rows"])
    assert boxes["before"] == fitted.before[boxes["rows"]].tolist()


def test_new_samples_get_their_boxes_before_fitted_ones(study, samples):
    fitted, new = samples(1000), samples(150)
    assert box_plots(study(fitted, projected=new))["rows"][50:] == list(range(1000, 1150))
    old = replace(fitted, before=fitted.before * np.nan, after=fitted.after * np.nan)
    assert box_plots(study(old, projected=new))["rows"] == list(range(1000, 1150))
    assert box_plots(study(old)) is None


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (Settings(min_value=10, log2=True), "features of at least 10 in at least 1 sample, log2"),
        (Settings(min_samples=0.7), "features observed in at least 70% of the samples"),
        (Settings(missing="mean"), "missing values set to the mean"),
    ],
)
def test_the_method_is_stated(study, samples, settings, words):
    assert words in summary.method(study(samples(3), settings=settings))


def test_the_method_has_batch_removal_in_its_place(study, samples):
    fitted = samples(4, lot=[*"abab"])
    correction = Correction("lot", fitted.sheet["lot"], ["group", "age"], fitted.scores)
    shown = study(fitted, correction=correction, settings=Settings(missing="mean"))
    words = "limma), batch removal (by 'lot', keeping 'group', 'age'), missing values set to"
    assert words in summary.method(shown)
    object.__setattr__(shown.settings, "missing", "low")
    assert "1% quantile of their sample, batch removal" in summary.method(shown)


def test_a_saved_model_plots_reports_and_displays_itself(tmp_path):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 30)), [*"uvwxyz"])
    sheet = pd.DataFrame({"group": [*"aaabbb"]}, x.index[::-1])
    pf.pca(x).save(tmp_path / "model.npz")
    model = pf.load_model(tmp_path / "model.npz")
    trace, at = markers(model.plot(sheet, color="Group", y=3))["u"]
    assert (trace.name, trace.y[at]) == ("b (3)", model.scores.loc["u", "PC3"])
    model.report(tmp_path / "report.html", sheet, color="group")
    assert "selected>group<" in (tmp_path / "report.html").read_text("utf-8")
    assert "No sample is an outlier" in model._repr_html_()
    assert len(markers(Figure(model._repr_mimebundle_()["application/vnd.plotly.v1+json"]))) == 6


def test_a_model_without_ids_and_one_of_format_1_are_drawn(tmp_path):
    assert list(markers(pf.pca(np.eye(3)).plot())) == ["0", "1", "2"]
    old = pf.load_model(Path(__file__).parents[1] / "model-v1.npz")
    assert len(markers(old.plot())) == old.n_samples
    old.report(tmp_path / "report.html")
    assert "box plots" in (tmp_path / "report.html").read_text("utf-8").partition("<script")[0]
