"""Imports point one way, and a stage's files are named in one place."""

import ast
import graphlib
import re

import pytest

from tests.pipeline import ROOT, stages_of

MODULES = {
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts): file for file in (ROOT / "src").rglob("*.py")
}


def imported(file):
    """At the top, in functions and for type checking alike."""
    nodes = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)]
    return {name for node in nodes for one in node.names for name in (node.module, f"{node.module}.{one.name}")}


@pytest.mark.parametrize("depth", [2, None], ids=["packages", "modules"])
def test_imports_have_no_circle(depth):
    graph = {}
    for module, file in MODULES.items():
        own, *others = (tuple(name.split(".")[:depth]) for name in (module, *imported(file) & set(MODULES)))
        graph.setdefault(own, set()).update(set(others) - {own})
    order = list(graphlib.TopologicalSorter(graph).static_order())  # a circle raises an error that names it
    assert len(order) == len(graph)


def test_only_the_outputs_name_a_stages_folder(finished_study):
    folders = {
        out.split("/")[1] for stage in stages_of(finished_study) for out in stage.outs if out.startswith("data/")
    }
    naming = re.compile(rf"""["']data/({"|".join(folders)})\b""")
    files = [*MODULES.values(), *(ROOT / "stages").glob("*.py")]
    assert {file.parent.name for file in files if naming.search(file.read_text())} == {"outputs"}
