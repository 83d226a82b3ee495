"""Heat maps of a few right and wrong answers, for the report."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.columns import IMAGE, LABEL, PREDICTION, ROLE, RUN
from synthtrial.core.errors import UserError
from synthtrial.core.files import open_images
from synthtrial.model.explain import heat_maps
from synthtrial.model.loaded import Answers, Model
from synthtrial.outputs.methods import BEST, METHOD
from synthtrial.outputs.ship import HeatMapsOutput

EACH = 4


class _FirstRun(Model):
    """With folds, the other runs' systems have learned from this run's test images."""

    def __init__(self, whole: Model) -> None:
        self._whole, self.systems = whole, whole.systems[:1]

    def answer(self, crops: np.ndarray) -> Answers:
        answers = self._whole.answer(crops)
        return replace(answers, answering=answers.answering[:1])


def write_examples(folder: Path, predictions: pd.DataFrame, images: Path, out: HeatMapsOutput) -> None:
    """The cases are drawn at random, class by class, so that none is picked for its looks."""
    own = predictions.query(f"{METHOD} == '{BEST.name}' and {RUN} == 0 and {ROLE} == 'test'").sample(
        frac=1, random_state=0
    )
    own = own.assign(wrong=own[LABEL] != own[PREDICTION])
    own = own.assign(turn=own.groupby(["wrong", LABEL]).cumcount()).sort_values(["wrong", "turn"], kind="stable")
    cases, model, why_none = own.groupby("wrong").head(EACH), Model(folder), ""
    crops = open_images(images)[cases[IMAGE].to_numpy()]
    try:
        maps = heat_maps(_FirstRun(model), crops, pd.Index(model.classes).get_indexer(pd.Index(cases[PREDICTION])))
    except UserError as error:
        cases, maps, why_none = cases[:0], np.zeros(0), str(error)
    out.cases.save(cases)
    out.why_none.save(why_none)
    np.save(out.maps, (255 * maps).round().astype(np.uint8))
