"""The `stats` section of `params.yaml`: what is fixed before any result is seen."""

import re
from typing import Literal

from pydantic import Field

from synthtrial.core.columns import TRAIT
from synthtrial.core.errors import UserError, nearest
from synthtrial.core.params import Section

Primary = Literal["balanced_accuracy", "accuracy", "auc"]
Kind = Literal["augmented", "unaugmented", "extra", "decomposition", "selection", "selector"]

_WELL = {"normal", "healthy", "benign", "control", "controls", "uninfected", "unaffected", "unremarkable", "absent"}
_WELL |= {"negative", "neg", "no", "none", "false", "nofinding", "notumor", "notumour"}
_OPPOSITES = [("neg(ative)?", "pos(itive)?"), ("[-−–]", r"\+")]
"""Endings of two names that are otherwise alike."""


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
    extensions: int | None = Field(
        default=None, ge=0, description="Times that `synthtrial extend` has added runs; null if it never will"
    )
    unit: Literal["image", "patient"] = Field(
        default="image", description="Score each image, or each patient by the vote of their images"
    )
    positive: str | None = Field(
        default=None, description="The class that sensitivity is about; null: only if the names say it"
    )
    prevalence: float | None = Field(
        default=None, gt=0, lt=1, description="Share of positives for predictive values; null: as in the test set"
    )
    grades: list[str] | None = Field(
        default=None, description="All classes from mildest to worst, for weighted kappa; null: unweighted"
    )
    subgroups: list[str] = Field(
        default=[], description="Columns of the labels file to score apart, beside age, sex and site"
    )

    @property
    def judges_selectors(self) -> bool:
        """Holm's correction then ties every verdict to theirs."""
        return bool({"selection", "selector"} & set(self.family))

    @property
    def share_of_alpha(self) -> float:
        """What this look may spend, so that all looks of a study that doubles its runs stay within alpha."""
        return 1.0 if self.extensions is None else 0.8 if self.extensions == 0 else 0.32 / 2**self.extensions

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
            _require("subgroups", name, [column.removeprefix(TRAIT) for column in columns], "column")
        if self.prevalence is not None and self.positive_among(classes) is None:
            raise UserError("stats.prevalence is the share of one class. Name that class in stats.positive.")

    def positive_among(self, classes: list[str]) -> str | None:
        """The named class; else, of two, the one that the names plainly mark as positive; else none."""
        if self.positive is not None or len(classes) != 2:
            return self.positive
        names = [name.casefold().strip() for name in classes]
        for rule in (_is_well, _negates):
            if len(found := [k for k in (0, 1) if rule(names[1 - k], names[k])]) == 1:
                return classes[found[0]]
        return None


def _is_well(name: str, other: str) -> bool:
    """Such as `0_normal`, `healthy control` or `no finding`, but not `triple negative` or `normal tension glaucoma`."""
    words = re.findall(r"[^\W\d_]+", name)
    return bool(words) and (set(words) <= _WELL or (words[0] == "no" and not set(words[1:]) & _WELL))


def _negates(name: str, other: str) -> bool:
    """Such as `non-melanoma` beside `melanoma`, `ER−` beside `ER+`, or 0 beside 1."""
    if (name, other) in (("0", "1"), ("-1", "1"), ("-1", "+1"), ("n", "y")) or re.fullmatch(
        rf"(no|non|not|without)\W*_*{re.escape(other)}", name
    ):
        return True
    return any(
        (stem := re.fullmatch(rf"(.*)(?:{minus})", name)) and re.fullmatch(rf"{re.escape(stem[1])}(?:{plus})", other)
        for minus, plus in _OPPOSITES
    )


def _require(key: str, name: str, known: list[str], what: str) -> None:
    if name not in known:
        hint = f"Did you mean '{nearest(name, known)}'?" if known else f"The data set has no further {what}s."
        raise UserError(f"stats.{key}: there is no {what} '{name}'. {hint}")
