"""Losses over training, of the classifiers and the generators."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.core.columns import SERIES, STEP, SUBCLASS, VALUE
from synthtrial.outputs.train import ARM, MODEL_NAME
from synthtrial.report.blocks import Block, Chart, Text
from synthtrial.report.charts import curves
from synthtrial.report.study import Study
from synthtrial.wording import words


def blocks(study: Study) -> Iterator[Block]:
    rows, several = study.curves[study.curves[STEP] > 0], len(study.params.train.models) > 1
    trained = [generator for generator in study.generators if len(generator.curves)]
    if len(rows) or trained:
        yield Text("The losses over training. Thin lines are single runs, and thick lines their mean.")
    panels = [
        study.test.title(arm) + f" ({model})" * (several and study.test.methods[arm].kind == "arm")
        for arm, model in zip(rows[ARM], rows[MODEL_NAME], strict=True)
    ]
    caption = (
        "Each classifier keeps the weights of its lowest validation loss. One that still falls could use more steps."
    )
    if len(rows):  # a head that is fitted to its optimum has no curve
        figure = curves.losses(rows.assign(panel=panels, line=rows[SERIES]), shared_scale=True)
        yield Chart("training", "Classifiers", caption, figure)
    for generator in trained:
        rows = generator.curves
        names = [study.design.classes[study.design.parents[k]] if k >= 0 else "all classes" for k in rows[SUBCLASS]]
        merged = study.design.decomposed and rows[SUBCLASS].max() >= 0
        caption = "A class's subclasses are averaged. " if merged else ""
        if rows[SERIES].isin(["FID", "minus IS", "verifier gap"]).any():
            caption += "The checkpoint with the lowest value in the last panel is kept."
        figure = curves.losses(rows.assign(panel=rows[SERIES].map(words.capital), line=names), shared_scale=False)
        yield Chart(f"training-{generator.name}", f"Generator: {generator.name}", caption, figure)


def validation_losses(study: Study) -> pd.DataFrame:
    """For `dvc plots`: method, step and loss, as the mean over runs and models."""
    rows = study.curves[study.curves[SERIES] == "validation loss"]
    means = rows.groupby([ARM, STEP], sort=False, as_index=False)[[VALUE]].mean().round(4)
    return means.set_axis(["method", "step", "loss"], axis=1)
