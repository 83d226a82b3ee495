"""The tables from which the report is drawn. `outputs.stats` has their columns."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from synthtrial.core.columns import CONFIDENCE, IMAGE, LABEL, PREDICTION, RUN
from synthtrial.outputs.methods import Comparison
from synthtrial.outputs.stats import RUNS_TESTED, RUNS_WRONG, Finding, table_of
from synthtrial.stats.comparisons import difference_in, methods_in
from synthtrial.stats.linear import Linear
from synthtrial.stats.metrics import METRICS, OF_POSITIVE
from synthtrial.stats.trial import Trial
from synthtrial.stats.variance import estimate, score_interval
from synthtrial.wording import traits

_PER_CLASS = ("precision", "recall", "specificity", "f1", "auc", "pr_auc")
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
        patients=int(layout.groups if metric == "accuracy" else np.count_nonzero(cases, axis=0).min()),
        cases=int(cases.sum()),
        lowest=-1.0 if metric == "kappa" else 0.0,
    )


def _scored(trial: Trial, method: str, wanted: list[tuple[str, int | None]]) -> Iterator[tuple[object, ...]]:
    """The class or None, the metric, its value and its interval."""
    scorer = trial.scorer(method)
    for metric, only in wanted:
        if (score := scorer.score(metric, only)) is not None:
            label = None if only is None else trial.classes[only]
            yield label, metric, score.value, *interval(trial, score, metric, only)


def _overall(trial: Trial, metrics: Iterable[str]) -> list[tuple[str, int | None]]:
    """Each metric with the class that it is about: the positive one or, if there is none, each in turn.

    Of three or more classes only the sensitivities are given in turn, and the others as means.
    """

    def about(metric: str) -> list[int | None]:
        if metric not in OF_POSITIVE:
            return [None]
        if trial.positive is None and (metric == "sensitivity" or len(trial.classes) == 2):
            return list(trial.layout.present)
        return [trial.positive]

    return [(metric, only) for metric in metrics for only in about(metric)]


def scores(trial: Trial) -> pd.DataFrame:
    wanted = _overall(trial, METRICS)
    return table_of("scores", [(method, *row) for method in trial.answers for row in _scored(trial, method, wanted)])


def runs(trial: Trial) -> pd.DataFrame:
    """The primary metric of every method within each run."""
    rows = [
        (method, *pair) for method in trial.answers for pair in zip(trial.run_names, trial.by_run(method), strict=True)
    ]
    return table_of("runs", rows).dropna()


def comparisons(findings: list[Finding]) -> pd.DataFrame:
    return table_of("comparisons", [each.flat() for each in findings])


def per_class(trial: Trial, methods: list[str]) -> pd.DataFrame:
    cases = np.bincount(trial.layout.label[trial.layout.first])
    rows = [
        (method, label, cases[k], *row)
        for method in methods
        for k in trial.layout.present
        for label, *row in _scored(trial, method, [(metric, k) for metric in _PER_CLASS])
    ]
    return table_of("per_class", rows)


def subgroups(by_image: Trial, methods: list[str], family: list[Comparison]) -> pd.DataFrame:
    """Where `control` is null, `value` is a score. Otherwise it is a difference in the primary metric."""
    params = by_image.params
    rows: list[tuple[object, ...]] = []
    usual = [name for name in traits.columns(by_image.cases) if len(traits.levels(by_image.cases, name).categories) > 1]
    for column in dict.fromkeys([*params.subgroups, *usual]):
        levels = traits.levels(by_image.cases, column)
        for index, level in enumerate(levels.categories):
            chosen = np.flatnonzero(levels.codes[by_image.layout.case] == index)
            if not len(chosen):
                continue
            part = by_image.take(chosen, list(dict.fromkeys([*methods, *methods_in(family)]))).in_units()
            where = (column, level, len(part.layout.first), part.layout.groups)
            wanted = _overall(part, ["accuracy", "balanced_accuracy", "auc", "sensitivity", "specificity"])
            rows += [(*where, method, None, *row) for method in methods for row in _scored(part, method, wanted)]
            if params.metric != "auc" or len(part.layout.present) > 1:
                for asked in family:
                    found = difference_in(part, asked)[2]
                    figures = params.metric, found.value, *found.interval(params.alpha)
                    rows.append((*where, asked.method, asked.control, None, *figures))
    return table_of("subgroups", rows)


def confusion(trial: Trial, methods: list[str]) -> pd.DataFrame:
    """Counts add up to the number of cases; shares to 1 for each label."""
    repeats = len(trial.layout.run) / len(trial.layout.first)
    rows = [
        (method, trial.classes[k], name, count / repeats, count / counts[k].sum())
        for method, counts in ((method, trial.scorer(method).confusion.counts) for method in methods)
        for k in trial.layout.present
        for name, count in zip(trial.classes, counts[k], strict=True)
    ]
    return table_of("confusion", rows)


def mistakes(by_image: Trial, method: str) -> pd.DataFrame:
    """The most confident errors, one an image."""
    layout, answers, names = by_image.layout, by_image.answers[method], np.array(by_image.classes, dtype=object)
    wrong = np.flatnonzero(answers.prediction != layout.label)
    case, called = layout.case[wrong], answers.prediction[wrong]
    table = pd.DataFrame(
        {
            IMAGE: by_image.cases[IMAGE].to_numpy()[case],
            RUN: np.array(by_image.run_names)[layout.run[wrong]],
            LABEL: names[layout.label[wrong]],
            PREDICTION: names[called],
            CONFIDENCE: np.nan if answers.probability is None else answers.probability[wrong, called],
            RUNS_WRONG: np.bincount(case)[case],
            RUNS_TESTED: np.bincount(layout.case)[case],
        }
    )
    return table.sort_values([CONFIDENCE, RUNS_WRONG], ascending=False).drop_duplicates(IMAGE).head(_MISTAKES)
