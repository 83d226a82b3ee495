"""The arm with a tuned threshold: the control's probabilities, reweighted for balanced accuracy on validation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from synthtrial.core.columns import IMAGE, LABEL, ROLE, RUN
from synthtrial.core.design import Design
from synthtrial.outputs.train import ARM, MODEL_NAME, Arm

STEPS = np.linspace(0, 4, 41)
FACTORS = np.exp(np.column_stack([STEPS, -STEPS]).ravel())
"""Nearest to 1 first, so that a tie changes least."""


def tuned_arm(design: Design, control: Arm, probabilities: pd.DataFrame) -> tuple[Arm, pd.DataFrame]:
    columns = [str(label) for label in range(len(design.classes))]
    own = probabilities[probabilities[ARM] == control.method.name]
    votes = own.groupby([RUN, IMAGE, ROLE], as_index=False)[columns].mean()
    for run in design.runs:
        val = design.part(run, "val").merge(votes)
        rows = votes[RUN] == run
        weighted = votes.loc[rows, columns] * class_weights(val[columns].to_numpy(), val[LABEL].to_numpy())
        votes.loc[rows, columns] = weighted.div(weighted.sum(axis=1), axis=0).astype(np.float32)
    arm = replace(control, method=replace(control.method, variant="tuned_threshold"), in_pool=False)
    return arm, votes.assign(**{ARM: arm.method.name, MODEL_NAME: "vote"})


def class_weights(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """One factor a class, found a class at a time. With two classes, that is a threshold."""
    worth = 1 / np.bincount(labels)[labels]
    weights = np.ones(probabilities.shape[1])
    for label in np.unique(labels):
        tried = weights * np.where(np.arange(len(weights)) == label, FACTORS[:, None], 1)
        scores = ((probabilities * tried[:, None]).argmax(-1) == labels) @ worth
        weights = tried[scores.round(9).argmax()]
    return weights
