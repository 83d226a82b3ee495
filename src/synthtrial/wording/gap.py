"""A model that scores far better on validation images than on test images."""

import math

import pandas as pd

from synthtrial.core.columns import GROUP, LABEL, VALUE
from synthtrial.outputs.fetch import Shift
from synthtrial.outputs.methods import BEST, METHOD
from synthtrial.outputs.select import SCORE
from synthtrial.outputs.stats import CI_HIGH, METRIC
from synthtrial.wording import words

LARGE = 0.1
TO_TRY = (
    "Look for what sets the two apart, such as image size, site or scanner. Then crop it away (crop.method), train on "
    "some images from there, or choose the model on a held-out site (split.hold_out)."
)


def on_validation(validation: pd.DataFrame) -> float:
    """The best system's balanced accuracy, as the mean over runs."""
    return float(validation.loc[validation[METHOD] == BEST.name, SCORE].mean())


def gap(
    validation: pd.DataFrame, validated: pd.DataFrame, scores: pd.DataFrame, role: str, shifts: list[Shift]
) -> str | None:
    """A sentence, if it is large and more than chance explains; and another if the audit found a cause.

    `validated` has a row for each validation image, and `scores` is the table of `stat_test` for the role.
    """
    own = scores[(scores[METHOD] == BEST.name) & (scores[METRIC] == "balanced_accuracy")].iloc[0]
    before, patients = on_validation(validation), validated.groupby(LABEL)[GROUP].nunique()
    middle = (before + own[VALUE]) / 2  # a perfect score on a few images is not free of error
    error = math.sqrt(middle * (1 - middle) * (1 / patients).sum()) / len(patients)
    if not before - own[VALUE] >= max(LARGE, math.hypot(2 * error, own[CI_HIGH] - own[VALUE])):
        return None
    return (
        f"The best system's balanced accuracy fell from {words.percent(before)} on validation images to "
        f"{words.percent(own[VALUE])} on {role} images, so it may not carry over to other images."
    ) + _cause(role, shifts)


def _cause(role: str, shifts: list[Shift]) -> str:
    if not (clear := [one for one in shifts if one.kind == role and one.clear]):
        return ""
    worst = max(clear, key=lambda one: (one.label is None, one.auc))
    whose = "" if worst.label is None else f" of “{worst.label}”"
    return (
        f" The likely cause is that the {role} images{whose} differ from the training images, most of all in their "
        f"{worst.cue} (told apart with an AUC of {worst.auc:.2f})."
    )
