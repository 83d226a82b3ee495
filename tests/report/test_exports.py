"""The figures and tables beside the page."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from synthtrial.report import latex
from synthtrial.report.charts import canvas, intervals


def test_every_file_that_the_page_names_is_there(finished_study):
    report = finished_study / "report"
    named = re.findall(r">((?:figures|tables)/[\w-]+)\.(\w+), \.(\w+)<", (report / "index.html").read_text("utf-8"))
    assert {"figures/roc", "figures/flow", "figures/pca-dcgan", "tables/verdicts"} <= {stem for stem, *_ in named}
    assert all((report / f"{stem}.{end}").stat().st_size for stem, *ends in named for end in ends)
    assert (report / "figures/forest.pdf").read_bytes().startswith(b"%PDF")
    assert (report / "figures/gallery-dcgan.png").read_bytes().startswith(b"\x89PNG")


def test_a_class_name_is_text_in_a_figure(finished_study, study):
    texts = ElementTree.parse(finished_study / "report/figures/pca-dcgan.svg").findall(".//{*}text")
    assert set(study.design.classes) <= {text.text for text in texts}


def test_a_class_name_is_no_formula_in_a_spreadsheet(finished_study):
    cells = [
        cell
        for file in (finished_study / "report/tables").glob("*.csv")
        for cell in pd.read_csv(file, header=None, dtype=str).to_numpy().ravel()
        if "SUM(A1)" in str(cell)
    ]
    assert cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_the_table_of_verdicts_has_the_numbers_of_stat_test(finished_study, study):
    first = pd.read_csv(finished_study / "report/tables/verdicts.csv").iloc[0]
    for key in ("method", "delta", "ci_low", "ci_high", "p", "verdict"):
        assert first[key] == pytest.approx(getattr(study.test.summary.headline, key), abs=1e-5)


def test_latex_is_escaped():
    table = pd.DataFrame({"a_b": [r"[x] \input{y} & $z$ <#"], "c": ["−5%"]})
    lines = latex.tabular(table, 1).splitlines()
    assert lines[0] == r"\begin{tabular}{lr}"
    assert lines[2] == r"a\_b & c \\"
    assert lines[4] == r"{[}x] \textbackslash input\{y\} \& \$z\$ \textless{}\# & $-$5\% \\"


def test_the_forest_plot_draws_each_interval_in_points():
    row = {
        "method": "real + vae",
        "control": "real",
        "delta": 0.03,
        "ci_low": 0.01,
        "ci_high": 0.05,
        "verdict": "helps",
    }
    with canvas.style():
        (axes,) = intervals.forest(pd.DataFrame([row]), "auc", 0.02).axes
    assert [np.round(line.get_xdata(), 6).tolist() for line in axes.lines] == [[0, 0], [1, 5], [3]]
    assert [text.get_text() for text in axes.texts[:4]] == [
        "real + vae",
        "against real",
        "helps",
        "+3.0 (+1.0 to +5.0)",
    ]


def test_a_name_too_long_for_a_figure_keeps_its_beginning():
    assert canvas.wrap("cancer_associated_stroma", 10, 1) == "cancer_ass…"
    assert canvas.wrap("a\x00b") == "a b"
