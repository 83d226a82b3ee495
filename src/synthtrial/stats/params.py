"""The `stats` section of `params.yaml`: what is fixed before any result is seen."""

import re
from typing import Literal

from pydantic import Field

from synthtrial.core.errors import UserError, nearest
from synthtrial.core.params import Section

Primary = Literal["balanced_accuracy", "accuracy", "auc"]
Kind = Literal["augmented", "unaugmented", "extra", "decomposition", "selection", "selector"]

_WELL = re.compile(
    r"(?<![a-z])(non|un(infected|affected|remarkable)|nofinding|notumou?r"
    r"|(normal|healthy|benign|controls?|neg|negative|no|not|absent|false)(?![a-z]))"
)


class StatsParams(Section):
    metric: Primary = Field(
        default="balanced_accuracy", description="The primary metric: balanced_accuracy, accuracy or auc"
    )
    family: list[Kind] = Field(
        default=["augmented", "unaugmented"],
        min_length=1,
        description="Kinds that get a verdict; others: extra, decomposition, selection, selector",
    )
    alpha: float = Field(
        default=0.05, gt=0, lt=0.5, description="Accepted chance of any false helps or harms in the family"
    )
    margin: float = Field(
        default=0.02, gt=0, lt=1, description="no_difference needs the interval within this (0.02 is 2 points)"
    )
    unit: Literal["image", "patient"] = Field(
        default="image", description="Score each image, or each patient by the vote of their images"
    )
    positive: str | None = Field(default=None, description="The class that sensitivity is about; null chooses by name")
    prevalence: float | None = Field(
        default=None, gt=0, lt=1, description="Share of positives for predictive values; null: as in the test set"
    )
    grades: list[str] | None = Field(
        default=None, description="All classes from mildest to worst, for weighted kappa; null: unweighted"
    )
    subgroups: list[str] = Field(
        default=[], description="Columns of the labels file to score apart, such as [site, sex]"
    )

    def check_against(self, classes: list[str], columns: list[str]) -> None:
        """Refuse names that the data set does not have. `columns` come with or without their `meta_` prefix."""
        if self.positive is not None:
            _require("positive", self.positive, classes, "class")
        for grade in self.grades or []:
            _require("grades", grade, classes, "class")
        if self.grades is not None and sorted(self.grades) != sorted(classes):
            raise UserError(
                f"stats.grades must name every class once, in order. The classes are: {', '.join(classes)}."
            )
        for name in self.subgroups:
            _require("subgroups", name, [column.removeprefix("meta_") for column in columns], "column")
        if self.prevalence is not None and self.positive_among(classes) is None:
            raise UserError("stats.prevalence is the share of one class. Name that class in stats.positive.")

    def positive_among(self, classes: list[str]) -> str | None:
        """The named class; else, of two, the one that does not sound healthy, or the last by name; else none."""
        if self.positive is not None or len(classes) != 2:
            return self.positive
        return max(classes, key=lambda name: (not _WELL.search(name.lower()), name))


def _require(key: str, name: str, known: list[str], what: str) -> None:
    if name not in known:
        hint = f"Did you mean '{nearest(name, known)}'?" if known else f"The data set has no further {what}s."
        raise UserError(f"stats.{key}: there is no {what} '{name}'. {hint}")
