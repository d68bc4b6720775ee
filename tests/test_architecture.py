"""Imports run one way, as docs/architecture.md says."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "pyfuthark"
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if not path.stem.startswith("__") or path.parent != PACKAGE
}
FLOORS = [
    {"errors", "reference"},
    {"support"},
    {"toolchain", "pages", "io"},
    {"binding", "samples"},
    {"arguments", "profiling", "decomposition"},
    {"checking", "sklearn"},
    {"cli"},
]


def imports_of(module):
    """Those inside functions and those only for types count too."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for whole in (f"{node.module}.{alias.name}" for alias in node.names):
                names.add(whole if whole.removeprefix("pyfuthark.") in MODULES else node.module)
    ours = {name.removeprefix("pyfuthark.") for name in names if name.startswith("pyfuthark.")}
    return ours & MODULES.keys()


@pytest.fixture(scope="module")
def graph():
    return {module: imports_of(module) for module in MODULES}


def reached_from(module, graph):
    return graph[module].union(*(reached_from(other, graph) for other in graph[module]))


def test_no_module_imports_itself_through_others(graph):
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_a_package_imports_only_from_lower_floors(graph):
    floor = {package: height for height, packages in enumerate(FLOORS) for package in packages}
    pairs = {(a.split(".")[0], b.split(".")[0]) for a in graph for b in graph[a]}
    assert {(a, b) for a, b in pairs if a != b and floor[a] <= floor[b]} == set()


def test_the_reference_is_independent(graph):
    assert graph["reference"] == set()


def test_no_analysis_reaches_a_view(graph):
    # These hand out a `Profile`, whose methods are the views.
    facades = {"profiling.profile", "profiling.diagnose", "profiling.script"}
    views = {module for module in graph if module.startswith("profiling.views")}
    analyses = {module for module in graph if module.startswith("profiling.")} - views - facades
    assert {module for module in analyses if reached_from(module, graph) & views} == set()
