"""A whole study's statistics, and the files that hold them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from synthtrial.core.files import write_csv, write_json
from synthtrial.stats import pool, tables, wording
from synthtrial.stats.comparisons import Comparison, Finding, judge, methods_in
from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import Trial, align

BEST = "best"
_MANY = ("selector", "combination")
"""Kinds of comparison whose methods are too many for curves and matrices."""


@dataclass(frozen=True)
class Scored:
    """The results on one set of images: the test set, or the external one."""

    trial: Trial
    findings: list[Finding]
    tables: dict[str, pd.DataFrame]

    @property
    def family(self) -> list[Finding]:
        return [each for each in self.findings if each.verdict]

    @property
    def best(self) -> dict[str, float | None]:
        scores = self.tables["scores"]
        found = scores[scores["method"] == BEST].set_index("metric")["value"]
        return {
            name: round(float(found[name]), 4) if name in found else None
            for name in ("balanced_accuracy", "accuracy", "auc")
        }

    def summary(self) -> dict[str, Any]:
        """`data/stats/verdict.json`. `headline` is a copy of one of `comparisons`, or null if the family is empty."""
        family = self.family
        headline = next((each for each in family if each.kind == "augmented"), family[0] if family else None)
        return {
            **describe(self.trial, family),
            "best": self.best,
            "headline": asdict(headline) if headline else None,
            "comparisons": [asdict(each) for each in self.findings],
        }


def describe(trial: Trial, family: list[Finding]) -> dict[str, Any]:
    """The parameters as they were used, the design as it was found, and both in words under `method`."""
    layout, params = trial.layout, trial.params
    return {
        **params.model_dump(),
        "positive": params.positive_among(trial.classes),
        "classes": trial.classes,
        "untested_classes": [name for k, name in enumerate(trial.classes) if k not in layout.present],
        "design": "shared" if layout.shared else "folds",
        "runs": layout.runs,
        "patients": layout.groups,
        "cases": len(layout.first),
        "method": wording.methods(layout, params, len(family)),
    }


def read_predictions(path: Path) -> pd.DataFrame:
    """With names as categories, since there may be millions of rows."""
    return pq.read_table(path, read_dictionary=["method", "role", "prediction"]).to_pandas()


def analyse(
    predictions: pd.DataFrame, labels: pd.DataFrame, comparisons: list[Comparison], params: StatsParams
) -> dict[str, Scored]:
    """The results for each role: "test", and "external" if there is such a set. Each has its own Holm's correction."""
    external = (predictions["role"] == "external").to_numpy()
    parts = (
        {"test": predictions[~external], "external": predictions[external]} if external.any() else {"test": predictions}
    )
    return {role: _score(pool.with_oracle(align(part, labels, params)), comparisons) for role, part in parts.items()}


def _score(by_image: Trial, comparisons: list[Comparison]) -> Scored:
    trial = by_image.in_units()
    findings = judge(trial, comparisons)
    family = [each for each in comparisons if each.kind in trial.params.family]
    detailed = [BEST, *methods_in([each for each in comparisons if each.kind not in _MANY or each in family])]
    detailed = list(dict.fromkeys(detailed))
    return Scored(
        trial,
        findings,
        {
            "scores": tables.scores(trial),
            "runs": tables.runs(trial),
            "comparisons": tables.comparisons(findings),
            "per_class": tables.per_class(trial, detailed),
            "subgroups": tables.subgroups(by_image, detailed, family),
            "confusion": tables.confusion(trial, detailed),
            "roc": tables.roc(trial, detailed),
            "calibration": tables.calibration(trial, detailed),
            "mistakes": tables.mistakes(by_image, BEST),
            "agreement": pool.agreement(trial),
            "selectors": pool.selectors(trial),
        },
    )


def write_results(results: dict[str, Scored], folder: Path) -> None:
    """Everything, for the report. The external set's summary is under `external`, or that is null."""
    external = results["external"].summary() if "external" in results else None
    write_json(folder / "verdict.json", results["test"].summary() | {"external": external})
    for name in results["test"].tables:
        parts = [scored.tables[name].assign(role=role) for role, scored in results.items()]
        pd.concat(parts, ignore_index=True).to_parquet(folder / f"{name}.parquet", index=False)


def write_metrics(test: Scored, folder: Path) -> None:
    """The little that git tracks and a review reads. With more than two classes, the ROC curve is their mean."""
    briefs = {each.method: each.brief(test.trial.params) for each in test.family}
    write_json(folder / "verdict.json", {"comparisons": briefs, "best": test.best})
    shown = {BEST, *(name for each in test.family for name in (each.method, each.control))}
    roc = test.tables["roc"]
    point = roc.groupby(["method", "label"]).cumcount()
    plots = {
        "roc": roc.groupby(["method", point], sort=False)[["fpr", "tpr"]].mean().reset_index("method"),
        "calibration": test.tables["calibration"][["method", "predicted", "observed"]],
        "runs": test.tables["runs"],
    }
    for name, table in plots.items():
        write_csv(folder / "plots" / f"{name}.csv", table[table["method"].isin(shown)].round(4))
