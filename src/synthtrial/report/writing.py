"""From a finished study to the files of its report."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from synthtrial.core.files import write_csv, write_json
from synthtrial.core.terminal import notices
from synthtrial.outputs.verify import ACCEPTED, COPY, COVERAGE, EXAMINED, FID
from synthtrial.report import latex, page
from synthtrial.report.blocks import Chart, Section, Table
from synthtrial.report.cautions import cautions
from synthtrial.report.charts import canvas
from synthtrial.report.paper import checklists, manuscript, references, word
from synthtrial.report.sections import (
    classifiers,
    comparisons,
    data,
    external,
    galleries,
    labels,
    methods,
    probabilities,
    readers,
    selection,
    sharing,
    synthetic,
    training,
)
from synthtrial.report.study import Study

MANUSCRIPT = "manuscript.docx"


def write_report(study: Study, out: Path) -> Path:
    """Write `index.html`, its figures and tables, and the manuscript with what goes with it. Returns the page."""
    figures, tables, index = out / "figures", out / "tables", out / "index.html"
    figures.mkdir(parents=True, exist_ok=True)
    with canvas.style(), _one_notice_for_missing_letters():
        forest, sections = comparisons.forest(study.test), _sections(study)
        blocks = [forest, *(block for section in sections for block in section.blocks)]
        sheets = [galleries.sheet(study, generator) for generator in study.generators]
        paper = manuscript.compose(study, [*blocks, *sheets])
        sections.append(Section("methods", "Methods", [*methods.blocks(study, paper)]))
        widths = {
            each.name: canvas.save(each.figure, figures / each.name) for each in blocks if isinstance(each, Chart)
        }
        pictures = {each.name: canvas.png(each.figure) for each in paper.exhibits if isinstance(each, Chart)}
        for sheet in sheets:
            (figures / f"{sheet.name}.png").write_bytes(pictures.get(sheet.name) or canvas.png(sheet.figure))
    for table in (each for each in (*blocks, *sections[-1].blocks) if isinstance(each, Table)):
        write_csv(tables / f"{table.name}.csv", table.values)
        (tables / f"{table.name}.tex").write_text(latex.tabular(table.shown, table.labels), encoding="utf-8")
    write_csv(tables / "predictions.csv", probabilities.predictions(study))
    (out / labels.FILE).write_text(labels.listing(study), encoding="utf-8")
    word.write(paper, pictures, out / MANUSCRIPT)
    (out / "references.bib").write_text(references.bibtex(paper.references), encoding="utf-8")
    for name in checklists.NAMES:
        write_csv(out / "checklists" / f"{name}.csv", checklists.filled(name, paper))
    index.write_text(page.render(study, forest, sections, figures, widths), encoding="utf-8")
    return index


def write_metrics(study: Study, folder: Path) -> None:
    """For `dvc plots` and `dvc metrics diff`. Quality figures are means over runs and classes."""
    write_csv(folder / "curves.csv", training.validation_losses(study))
    quality = {}
    for each in study.generators:
        figures = each.quality[[FID, COVERAGE]].astype(float).mean().to_dict()
        figures["accepted"] = each.acceptance[ACCEPTED].sum() / each.acceptance[EXAMINED].sum()
        figures["copies"] = each.nearest[COPY].mean()
        quality[each.name] = {
            name: None if pd.isna(value) else round(float(value), 3) for name, value in figures.items()
        }
    write_json(folder / "report.json", {"generators": quality, "cautions": len(cautions(study))})


def _sections(study: Study) -> list[Section]:
    sections = [
        Section("comparisons", "Comparisons", [*comparisons.blocks(study)]),
        Section("data", "Data", [*data.blocks(study)]),
        Section("labels", "Labels", [*labels.blocks(study)]),
        Section("synthetic", "Synthetic images", [*synthetic.blocks(study)]),
        Section("sharing", "Sharing", [*sharing.blocks(study)]),
        Section("readers", "Readers", [*readers.blocks(study)]),
        Section("classifiers", "Classifiers", [*classifiers.blocks(study, study.test)]),
        Section("external", "External test set", [*external.blocks(study)]),
        Section("selection", "Choice of model", [*selection.blocks(study)]),
        Section("training", "Training", [*training.blocks(study)]),
    ]
    return [section for section in sections if section.blocks]


@contextmanager
def _one_notice_for_missing_letters() -> Iterator[None]:
    """Matplotlib warns for each letter of each figure. Other warnings pass."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    others = [each for each in caught if "missing from font" not in str(each.message)]
    if len(others) < len(caught):
        notices.print("No installed font has every letter of the class names, so the PDF and PNG figures show boxes.")
    for each in others:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
