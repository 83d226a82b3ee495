"""The outputs of `verdict` and `stat_test`. Scores and differences run from 0 to 1, and kappa from −1."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from synthtrial.core.columns import (
    CHANCE,
    CONFIDENCE,
    GROUP,
    IMAGE,
    LABEL,
    PREDICTION,
    ROLE,
    RUN,
    SOURCE,
    THRESHOLD,
    VALUE,
)
from synthtrial.outputs.files import HERE, Record, Table
from synthtrial.outputs.methods import CONTROL, METHOD, Comparison
from synthtrial.outputs.select import MEMBER, SCORE, SHARE

Verdict = Literal["helps", "harms", "no_difference", "no_gain", "inconclusive", "not_tested"]
Reason = Literal["no synthetic image was accepted", "the control is no better than chance"]
"""Why a comparison is `not_tested`. `stats.comparisons.why_not_tested` decides."""
FEWEST_PATIENTS = 6
"""For an interval. With five patients, even all five in agreement happens by chance more than 5% of the time."""

CONTROL_SCORE, DELTA, CI_LOW, CI_HIGH, LEVEL = "control_score", "delta", "ci_low", "ci_high", "level"
VERDICT, SENTENCE, P, P_RAW, P_T = "verdict", "sentence", "p", "p_raw", "p_t"
P_WILCOXON, P_SHAPIRO, P_MCNEMAR, P_DELONG = "p_wilcoxon", "p_shapiro", "p_mcnemar", "p_delong"
"""These hold the fields of a `Finding`, wherever they stand."""
IMAGES = {kind: f"{kind}_images" for kind in ("real", "seed", "synthetic")}
"""The column that counts each kind."""
COLUMN, SUBGROUP = "column", "level"
"""A column of the user's table, and one of its levels."""
METRIC, CASES, COUNT, FPR, TPR = "metric", "cases", "count", "fpr", "tpr"
SHIFTED, SHIFTED_CHANCE, PREDICTED, OBSERVED = "shifted", "shifted_", "predicted", "observed"
BRIER, BRIER_OF_PREVALENCE, CALIBRATION_ERROR = "brier", "brier_of_prevalence", "calibration_error"
NET_BENEFIT, TREAT_ALL, RUNS_WRONG, RUNS_TESTED = "net_benefit", "treat_all", "runs_wrong", "runs_tested"
OTHER, AGREEMENT, LABELLING, SELECTOR = "other", "agreement", "labelling", "selector"
REACH_OF_RUNS, DELTA_LOW, DELTA_HIGH = "reach_of_runs", "delta_low", "delta_high"


@dataclass(frozen=True, kw_only=True)
class Finding(Comparison):
    """The answer to a comparison, in the primary metric."""

    score: float
    control_score: float
    delta: float
    ci_low: float
    ci_high: float
    level: float
    """Of the interval: 1 − alpha, or more where Holm's correction widened it."""
    p: float
    """The one that agrees with the interval: `p_holm` in the family, `p_raw` outside it."""
    p_raw: float
    p_holm: float | None
    verdict: Verdict | None
    """None outside the family."""
    reason: Reason | None
    sentence: str = ""
    se: float
    df: float
    training_share: float
    """The share of the variance that more test patients would not remove."""
    detectable: float | None
    """The smallest true difference that this study would show four times in five. None without an interval."""
    patients_needed: int | None
    runs_needed: int | None
    """With `patients_needed`, the study that would settle an `inconclusive` comparison."""
    runs_can_help: bool
    """Whether `synthtrial extend` may settle it on the same patients."""
    p_t: float | None
    p_wilcoxon: float | None
    p_shapiro: float | None
    p_mcnemar: float
    p_delong: float | None

    def flat(self) -> dict[str, object]:
        """As a table's row."""
        row = asdict(self)
        images = row.pop("images") or {}
        return row | {column: images.get(kind) for kind, column in IMAGES.items()}


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """The `stats` section as it was used, and the design as it was found."""

    metric: str
    family: list[str]
    alpha: float
    margin: float
    extensions: int | None
    unit: str
    positive: str | None
    prevalence: float | None
    grades: list[str] | None
    subgroups: list[str]
    classes: list[str]
    untested_classes: list[str]
    design: Literal["shared", "folds"]
    runs: int
    patients: int
    cases: int
    overlap: float
    """The least variance of a difference, in times the patients' own. Above 1 where folds share training data."""
    chance: float = 0.0
    """The primary metric of guessing."""
    keyed: bool = True
    """Without a patient key, each of the `patients` is an image with its copies, and is not called a patient."""
    method: str = ""
    """All of this as a paragraph for a paper."""

    @property
    def who(self) -> str:
        return "patient" if self.keyed else "image"


@dataclass(frozen=True, kw_only=True)
class Summary(Analysis):
    best: dict[str, float | None]
    headline: Finding | None
    """A copy of one of the comparisons. None if the family is empty."""
    comparisons: list[Finding]
    external: Summary | None = None


_SCORE = [METRIC, VALUE, CI_LOW, CI_HIGH]
COLUMNS = {
    "scores": [METHOD, LABEL, *_SCORE],
    "runs": [METHOD, RUN, SCORE],
    "comparisons": [*(one.name for one in fields(Finding) if one.name != "images"), *IMAGES.values()],
    "per_class": [METHOD, LABEL, CASES, *_SCORE],
    "subgroups": [COLUMN, SUBGROUP, CASES, "patients", METHOD, CONTROL, LABEL, *_SCORE],
    "confusion": [METHOD, LABEL, PREDICTION, COUNT, SHARE],
    "roc": [METHOD, LABEL, FPR, TPR, CI_LOW, CI_HIGH],
    "calibration": [METHOD, SHIFTED, PREDICTED, OBSERVED, SHARE],
    "reliability": [METHOD, SHIFTED, BRIER, CI_LOW, CI_HIGH, BRIER_OF_PREVALENCE, CALIBRATION_ERROR],
    "decisions": [METHOD, SHIFTED, LABEL, THRESHOLD, NET_BENEFIT, TREAT_ALL],
    "predictions": [METHOD, RUN, IMAGE, GROUP, LABEL, PREDICTION, f"{CHANCE}*", f"{SHIFTED_CHANCE}*"],
    "mistakes": [IMAGE, RUN, LABEL, PREDICTION, CONFIDENCE, RUNS_WRONG, RUNS_TESTED],
    "agreement": [MEMBER, OTHER, AGREEMENT],
    "selectors": [
        *(SOURCE, LABELLING, SELECTOR, SCORE, CI_LOW, CI_HIGH, REACH_OF_RUNS),
        *(CONTROL, DELTA, DELTA_LOW, DELTA_HIGH, P, P_T, P_WILCOXON, P_SHAPIRO),
    ],
}
"""Of each table. Its file adds `role`: test, or external. A score's `label` is the class that it is about, or null for
all classes. A score that has no meaning has no row. With `unit: patient` a case is a patient, except in `mistakes`
and `predictions`. `shifted` probabilities are moved from equally common classes to their prevalence."""


def table_of(name: str, rows: Iterable[Any]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=COLUMNS[name])


class StatsOutput:
    def __init__(self, study: Path = HERE) -> None:
        folder = study / "data/stats"
        self.summary = Record(folder / "verdict.json", Summary)
        self.tables = {name: Table(folder / f"{name}.parquet", [*own, ROLE]) for name, own in COLUMNS.items()}
        self.looks = Record(folder / "looks.json", int)
        """The experiments that have been scored on these test images."""
        self.brief = Record(study / "metrics/verdict.json", dict[str, object])
        self.plots = study / "metrics/plots"


class VerdictOutput:
    def __init__(self, study: Path = HERE) -> None:
        self.findings = Record(study / "data/verdict/findings.json", list[Finding])
        """Those with a verdict on the test set, as `stat_test` will have them. Empty if they wait for selectors."""
