"""Heads on plain frozen features: they take seconds, and the features serve the arms afterwards."""

from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.columns import GROUP, IMAGE, LABEL
from synthtrial.core.design import Design, in_turn
from synthtrial.nets.fitted import Fitted
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.params import Augmentation, Encoder, ModelParams, Recipe
from synthtrial.nets.training import Training, fit_all, predict_all
from synthtrial.outputs.first_look import PROBABILITY, SUSPECTED

PENALTY = 10.0
FOLDS = 5
MOST_DOUBTED = 0.1
_PLAIN = Recipe(augmentation=Augmentation(mirror=False, guard=False))


def heads(
    encoder: Encoder, images: Path, classes: int, splits: list[tuple[pd.DataFrame, pd.DataFrame]]
) -> list[tuple[Fitted, np.ndarray]]:
    """For each pair of tables, a head that learns from the first, and its probabilities for the second."""
    model = ModelParams(**dict(Encoder.among(dict(encoder))), frozen=True, penalty=PENALTY)
    data = [
        TrainingData(Examples.of(images, known, LABEL), Examples.of(images, held, LABEL), [*range(classes)], False)
        for known, held in splits
    ]
    fitted = fit_all("Heads", [Training("head", model, _PLAIN, own, 0) for own in data])
    asked = [(head, Rows.of(images, held)) for head, (_, held) in zip(fitted, splits, strict=True)]
    return list(zip(fitted, predict_all("Predictions", asked), strict=True))


def evenly(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most this many rows, taking from each class in turn."""
    return table.iloc[in_turn(table[LABEL].to_numpy(), most)]


def doubtful_labels(design: Design, images: Path, encoder: Encoder) -> pd.DataFrame:
    """Images that a head from other patients puts in another class, by the margin of Northcutt et al. (2021)."""
    known = design.roles[design.roles[LABEL] >= 0].drop_duplicates(IMAGE).sort_values([LABEL, IMAGE])
    known = known[known.groupby(LABEL)[GROUP].transform("nunique") >= FOLDS]  # fewer cannot show a class
    if known[LABEL].nunique() < 2:
        return known[[IMAGE]].head(0).assign(**{LABEL: ""}, **{SUSPECTED: ""}, **{PROBABILITY: 0.0})
    folds = pd.factorize(known[GROUP])[0] % FOLDS  # dealt out class by class
    splits = [(known[folds != fold], known[folds == fold]) for fold in np.unique(folds)]
    chances = np.concatenate([own for _, own in heads(encoder, images, len(design.classes), splits)])
    table = pd.concat([held[[IMAGE, LABEL]] for _, held in splits], ignore_index=True)
    table[SUSPECTED], table[PROBABILITY] = chances.argmax(1), chances[table.index, table[LABEL]]
    table = table.iloc[np.argsort(table[PROBABILITY] - chances.max(1), kind="stable")].query(f"{LABEL} != {SUSPECTED}")
    names = {column: np.take(design.classes, table[column]) for column in (LABEL, SUSPECTED)}
    return table.assign(**names).head(int(np.ceil(MOST_DOUBTED * len(known))))
