"""Imports point one way, and a stage's files and columns are named in one place."""

import ast
import graphlib
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields

import pandas as pd
import pytest

from synthtrial.outputs.stats import Finding
from synthtrial.outputs.verify import QualitySummary
from tests.pipeline import ROOT, stages_of
from tests.tiny import digests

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


def test_a_column_can_be_renamed_where_it_is_declared(full_study, tmp_path):
    """All are put in capitals, but those that hold a record's field, which would have to be renamed with them."""
    kept = {field.name for record in (Finding, QualitySummary) for field in fields(record)}
    package = shutil.copytree(ROOT / "src/synthtrial", tmp_path / "src/synthtrial")

    def renamed(declaration):
        return re.sub(r'"(\w+)"', lambda name: name[0] if name[1] in kept else name[0].upper(), declaration[0])

    for file in [package / "core/columns.py", *package.glob("outputs/*.py")]:
        file.write_text(re.sub(r'(?m)^[A-Z_, =]+ = \[?("\w+",? ?)+]?$', renamed, file.read_text()))
    shutil.copy(full_study / "params.yaml", tmp_path)
    script = f"import pathlib, runpy; runpy.run_path({str(ROOT / 'tests/pipeline.py')!r})['run'](pathlib.Path.cwd())"
    path = os.pathsep.join(map(str, (package.parent, ROOT)))
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, check=True)
    assert [*pd.read_parquet(tmp_path / "data/split/roles.parquet")][:3] == ["RUN", "IMAGE", "ROLE"]
    same = ("metrics/verdict.json", "models/best/*.safetensors")
    assert digests(tmp_path, *same) == digests(full_study, *same)
