"""The tables in `data/stats/`, from which the report is drawn. Each function's docstring gives its columns.

Every table also has `role`: "test", or "external" for the set from another hospital. Scores run from 0 to 1 (kappa from
−1). A score that has no meaning, such as an AUC without probabilities, has no row. With `unit: patient`, a case is a
patient, except in `mistakes`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from synthtrial.stats.comparisons import Comparison, Finding, estimates, methods_in
from synthtrial.stats.layout import Ints
from synthtrial.stats.linear import Linear
from synthtrial.stats.metrics import NAMES, OF_POSITIVE, Scorer
from synthtrial.stats.ranking import Ranked
from synthtrial.stats.trial import Trial
from synthtrial.stats.variance import estimate, score_interval

_SCORE = ["metric", "value", "ci_low", "ci_high"]
_PER_CLASS = ("precision", "recall", "specificity", "f1", "auc", "pr_auc")
_FPR = np.concatenate([np.arange(0, 10) / 100, np.arange(10, 101, 2) / 100])
_BINS = 10
_MISTAKES = 24


def interval(trial: Trial, score: Linear, metric: str | None = None, only: int | None = None) -> tuple[float, float]:
    """Of a score in the primary metric, or in another one."""
    layout, metric = trial.layout, metric or trial.params.metric
    cases = layout.by_class.cases
    if only is not None and metric in ("recall", "sensitivity", "specificity"):
        cases = cases[:, (layout.present == only) != (metric == "specificity")]
    return score_interval(
        estimate(layout, score),
        trial.params.alpha,
        patients=layout.groups if metric == "accuracy" else np.count_nonzero(cases, axis=0).min(),
        cases=cases.sum(),
        lowest=-1.0 if metric == "kappa" else 0.0,
    )


def _scored(trial: Trial, scorer: Scorer, wanted: dict[str, int | None]) -> Iterator[tuple[str, float, float, float]]:
    for metric, only in wanted.items():
        if (score := scorer.score(metric, only)) is not None:
            yield metric, score.value, *interval(trial, score, metric, only)


def _overall(trial: Trial, metrics: list[str]) -> dict[str, int | None]:
    return {metric: trial.positive if metric in OF_POSITIVE else None for metric in metrics}


def scores(trial: Trial) -> pd.DataFrame:
    """`method, metric, value, ci_low, ci_high`, for every method and every key of `metrics.NAMES`.

    Precision, recall, F1 and AUC are means over classes. Sensitivity, specificity, `ppv`, `npv` and `pr_auc` are about
    the positive class, or means over classes where there is none.
    """
    wanted = _overall(trial, list(NAMES))
    rows = [(method, *row) for method in trial.answers for row in _scored(trial, trial.scorer(method), wanted)]
    return pd.DataFrame(rows, columns=["method", *_SCORE])


def runs(trial: Trial) -> pd.DataFrame:
    """`method, run, score`: the primary metric of every method within each run."""
    rows = [
        (method, *pair) for method in trial.answers for pair in zip(trial.run_names, trial.by_run(method), strict=True)
    ]
    return pd.DataFrame(rows, columns=["method", "run", "score"]).dropna()


def comparisons(findings: list[Finding]) -> pd.DataFrame:
    """The fields of `comparisons.Finding`, with `real_images, seed_images, synthetic_images` in place of `images`."""
    names = [name for name in Finding.__annotations__ if name != "images"]
    return pd.DataFrame(
        [each.flat() for each in findings], columns=[*names, "real_images", "seed_images", "synthetic_images"]
    )


def per_class(trial: Trial, methods: list[str]) -> pd.DataFrame:
    """`method, label, cases, metric, value, ci_low, ci_high`: precision, recall, specificity, f1, auc and pr_auc."""
    cases = np.bincount(trial.layout.label[trial.layout.first])
    rows = [
        (method, trial.classes[k], cases[k], *row)
        for method, scorer in ((method, trial.scorer(method)) for method in methods)
        for k in trial.layout.present
        for row in _scored(trial, scorer, dict.fromkeys(_PER_CLASS, k))
    ]
    return pd.DataFrame(rows, columns=["method", "label", "cases", *_SCORE])


def subgroups(by_image: Trial, methods: list[str], family: list[Comparison]) -> pd.DataFrame:
    """`column, level, cases, patients, method, control, metric, value, ci_low, ci_high`. All of it is exploratory.

    Where `control` is null, `value` is a score. Otherwise it is a family comparison's difference in the primary metric.
    """
    params = by_image.params
    rows: list[tuple[object, ...]] = []
    for column in params.subgroups:
        values = by_image.cases[f"meta_{column}"].astype(object).fillna("").replace("", "(missing)")
        level_of, levels = pd.factorize(values, sort=True)
        for index, level in enumerate(levels):
            chosen = np.flatnonzero(level_of[by_image.layout.case] == index)
            if not len(chosen):
                continue
            part = by_image.take(chosen, list(dict.fromkeys([*methods, *methods_in(family)]))).in_units()
            where = (column, level, len(part.layout.first), part.layout.groups)
            wanted = _overall(part, ["accuracy", "balanced_accuracy", "auc", "sensitivity", "specificity"])
            rows += [
                (*where, method, None, *row) for method in methods for row in _scored(part, part.scorer(method), wanted)
            ]
            if params.metric != "auc" or len(part.layout.present) > 1:
                for asked, (*_, found) in zip(family, estimates(part, family), strict=True):
                    rows.append(
                        (*where, asked.method, asked.control, params.metric, found.value, *found.interval(params.alpha))
                    )
    return pd.DataFrame(rows, columns=["column", "level", "cases", "patients", "method", "control", *_SCORE])


def confusion(trial: Trial, methods: list[str]) -> pd.DataFrame:
    """`method, label, prediction, count, share`. Counts add up to the number of cases; shares to 1 for each label."""
    repeats = len(trial.layout.run) / len(trial.layout.first)
    rows = [
        (method, trial.classes[k], name, count / repeats, count / counts[k].sum())
        for method, counts in ((method, trial.scorer(method).confusion.counts) for method in methods)
        for k in trial.layout.present
        for name, count in zip(trial.classes, counts[k], strict=True)
    ]
    return pd.DataFrame(rows, columns=["method", "label", "prediction", "count", "share"])


def _curve_classes(trial: Trial) -> Ints:
    present = trial.layout.present
    if len(present) < 2:
        return present[:0]
    return np.array([trial.positive]) if len(trial.classes) == 2 else present


def roc(trial: Trial, methods: list[str]) -> pd.DataFrame:
    """`method, label, fpr, tpr`: the runs' mean curve, for the positive one of two classes or else for each class."""
    layout, rows = trial.layout, []
    for method in methods:
        if (probability := trial.answers[method].probability) is None:
            continue
        for k in _curve_classes(trial):
            curves = [Ranked(probability[block, k], layout.label[block] == k).roc(_FPR) for block in layout.ranked_rows]
            points = [(0.0, 0.0), *zip(_FPR, np.mean(curves, axis=0), strict=True)]
            rows += [(method, trial.classes[k], *point) for point in points]
    return pd.DataFrame(rows, columns=["method", "label", "fpr", "tpr"])


def calibration(trial: Trial, methods: list[str]) -> pd.DataFrame:
    """`method, predicted, observed, count`, in up to ten bins of equal width, pooled over runs.

    With two classes, the probability of the positive one against its frequency; with more, the probability of the
    predicted class against how often it is right.
    """
    label, rows = trial.layout.label, []
    for method in methods:
        answers = trial.answers[method]
        if answers.probability is None:
            continue
        about = np.full_like(label, trial.positive) if len(trial.classes) == 2 else answers.prediction
        predicted = answers.probability[np.arange(len(label)), about]
        bins = np.clip((predicted * _BINS).astype(int), 0, _BINS - 1)
        totals = zip(np.bincount(bins, predicted), np.bincount(bins, label == about), np.bincount(bins), strict=True)
        rows += [(method, said / count, seen / count, count) for said, seen, count in totals if count]
    return pd.DataFrame(rows, columns=["method", "predicted", "observed", "count"])


def mistakes(by_image: Trial, method: str) -> pd.DataFrame:
    """`image, run, label, prediction, confidence, runs_wrong, runs_tested`: the most confident errors, one an image."""
    layout, answers, names = by_image.layout, by_image.answers[method], np.array(by_image.classes, dtype=object)
    wrong = np.flatnonzero(answers.prediction != layout.label)
    case, called = layout.case[wrong], answers.prediction[wrong]
    table = pd.DataFrame(
        {
            "image": by_image.cases["image"].to_numpy()[case],
            "run": np.array(by_image.run_names)[layout.run[wrong]],
            "label": names[layout.label[wrong]],
            "prediction": names[called],
            "confidence": np.nan if answers.probability is None else answers.probability[wrong, called],
            "runs_wrong": np.bincount(case)[case],
            "runs_tested": np.bincount(layout.case)[case],
        }
    )
    return table.sort_values(["confidence", "runs_wrong"], ascending=False).drop_duplicates("image").head(_MISTAKES)
