"""Whether probabilities can be taken at their word, and whether acting on them pays.

Balanced training gives the probabilities of a world in which the classes are equally common. Each table has them as
given, and `shifted` by Bayes' rule to the prevalence (Saerens et al. 2002). No label or choice follows from the shift.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synthtrial.core.columns import CHANCE, GROUP, IMAGE, LABEL, PREDICTION, RUN, prefixed
from synthtrial.outputs.methods import METHOD
from synthtrial.outputs.stats import SHIFTED_CHANCE, table_of
from synthtrial.stats.layout import Floats
from synthtrial.stats.linear import Linear
from synthtrial.stats.trial import Trial
from synthtrial.stats.variance import estimate

_BINS = 10
_THRESHOLDS = np.arange(100) / 100


def prevalence(trial: Trial) -> Floats:
    """Each class's share of the cases. With `stats.prevalence`, the other classes share what the positive leaves."""
    layout, positive = trial.layout, trial.positive
    shares = np.bincount(layout.label[layout.first], minlength=layout.classes) / len(layout.first)
    if (wanted := trial.params.prevalence) and positive is not None and 0 < shares[positive] < 1:
        shares *= (1 - wanted) / (1 - shares[positive])
        shares[positive] = wanted
    return shares


def shift(probability: Floats, shares: Floats) -> Floats:
    odds = probability.clip(1e-12) * shares
    return odds / odds.sum(1, keepdims=True)


@dataclass(frozen=True)
class _Stated:
    method: str
    shifted: bool
    probability: Floats
    weight: Floats
    """Of each row, so that the classes count by their prevalence. They sum to 1."""


def _stated(trial: Trial, methods: list[str]) -> Iterator[_Stated]:
    shares, label = prevalence(trial), trial.layout.label
    weight = shares[label] / np.bincount(label)[label]
    for method in methods:
        if (given := trial.answers[method].probability) is not None:
            yield _Stated(method, False, given, weight)
            yield _Stated(method, True, shift(given, shares), weight)


def _bins(trial: Trial, one: _Stated) -> list[tuple[float, float, float]]:
    """Up to ten of equal width, pooled over runs: the mean probability, the frequency, and the share of the cases.

    For the positive one of two classes, its probability against its frequency. Otherwise the probability of the
    likeliest class against how often it is right.
    """
    label = trial.layout.label
    about = np.full_like(label, trial.positive) if trial.binary else one.probability.argmax(1)
    predicted = one.probability[np.arange(len(label)), about]
    bins = np.clip((predicted * _BINS).astype(int), 0, _BINS - 1)
    totals = (np.bincount(bins, one.weight * values) for values in (predicted, label == about, 1))
    return [(said / share, seen / share, share) for said, seen, share in zip(*totals, strict=True) if share]


def calibration(trial: Trial, methods: list[str]) -> pd.DataFrame:
    rows = [(one.method, one.shifted, *row) for one in _stated(trial, methods) for row in _bins(trial, one)]
    return table_of("calibration", rows)


def reliability(trial: Trial, methods: list[str]) -> pd.DataFrame:
    """The Brier score is half of the squared errors' sum: from 0 to 1, and the usual one for two classes."""
    layout, rows = trial.layout, []
    guessing = (1 - (prevalence(trial) ** 2).sum()) / 2
    for one in _stated(trial, methods):
        loss = ((one.probability - np.eye(layout.classes)[layout.label]) ** 2).sum(1) / 2
        means = np.bincount(layout.label, loss)[layout.label] / np.bincount(layout.label)[layout.label]
        pulls = one.weight * (loss - means)
        found = estimate(layout, Linear(float(one.weight @ loss), pulls, np.bincount(layout.run, pulls), True))
        low, high = found.interval(trial.params.alpha)
        error = sum(abs(said - seen) * share for said, seen, share in _bins(trial, one))
        rows.append((one.method, one.shifted, found.value, max(low, 0), high, guessing, error))
    return table_of("reliability", rows)


def decisions(trial: Trial, methods: list[str]) -> pd.DataFrame:
    """Net benefit (Vickers and Elkin 2006): true positives a case, less false ones at the threshold's odds."""
    label, odds, rows = trial.layout.label, _THRESHOLDS / (1 - _THRESHOLDS), []
    for one in _stated(trial, methods):
        for k in trial.curve_classes:
            step = np.searchsorted(_THRESHOLDS, one.probability[:, k], "right") - 1
            true, false = (
                np.bincount(step, one.weight * kind, len(odds))[::-1].cumsum()[::-1]
                for kind in (label == k, label != k)
            )
            points = zip(_THRESHOLDS, true - false * odds, true[0] - false[0] * odds, strict=True)
            rows += [(one.method, one.shifted, trial.classes[k], *point) for point in points]
    return table_of("decisions", rows)


def predictions(by_image: Trial, methods: list[str], shares: Floats) -> pd.DataFrame:
    """Every answer beside the truth."""
    layout, names = by_image.layout, np.array(by_image.classes, dtype=object)
    cases = by_image.cases[[IMAGE, GROUP, LABEL]].iloc[layout.case].reset_index(drop=True)
    parts = [table_of("predictions", []).filter(regex=r"^\w+$")] * (not methods)
    for method in methods:
        answers = by_image.answers[method]
        part = cases.assign(**{METHOD: method, RUN: np.array(by_image.run_names)[layout.run]})
        part[PREDICTION] = names[answers.prediction]
        if (given := answers.probability) is not None:
            part[prefixed(CHANCE, names)] = given.astype(np.float32)
            part[prefixed(SHIFTED_CHANCE, names)] = shift(given, shares).astype(np.float32)
        parts.append(part)
    return pd.concat(parts)
