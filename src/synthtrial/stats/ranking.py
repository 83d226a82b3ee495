"""Scores that depend on how probabilities rank the cases: AUC and PR-AUC, each class against the rest.

Cases are ranked within their run, because two models' probabilities are not on one scale. Only when a fold lacks a
class are all folds ranked together.
"""

from collections.abc import Callable

import numpy as np

from synthtrial.stats.layout import Floats, Ints, Layout
from synthtrial.stats.linear import Linear


class Ranked:
    """The cases of one run, counted at each distinct probability of one class, from low to high."""

    def __init__(self, probability: Floats, positive: np.ndarray) -> None:
        self.positive = positive
        self.level = np.unique(probability, return_inverse=True)[1]
        self.ill = np.bincount(self.level, positive)
        self.well = np.bincount(self.level) - self.ill

    def auc(self) -> tuple[float, Floats]:
        """The AUC, and each case's pull on it: its placement value (DeLong et al. 1988), centred and weighted."""
        ill, well = self.ill.sum(), self.well.sum()
        beats = (self.well.cumsum() - self.well / 2) / well
        beaten = 1 - (self.ill.cumsum() - self.ill / 2) / ill
        value = float(beats @ self.ill / ill)
        return value, self._spread((beats - value) / ill, (beaten - value) / well)

    def average_precision(self) -> tuple[float, Floats]:
        """The mean precision at the positives' thresholds, and its derivative by each case's weight."""
        ill = self.ill.sum()
        called = (self.ill + self.well)[::-1].cumsum()[::-1]
        precision = self.ill[::-1].cumsum()[::-1] / called
        value = float(precision @ self.ill / ill)
        gain = (self.ill * (1 - precision) / called).cumsum()
        loss = (self.ill * precision / called).cumsum()
        return value, self._spread((precision - value + gain) / ill, -loss / ill)

    def roc(self, fpr: Floats) -> Floats:
        """The true positive rate at each false positive rate."""
        false, true = (np.append(0, counts[::-1].cumsum()) / counts.sum() for counts in (self.well, self.ill))
        return np.interp(fpr, false, true)

    def _spread(self, if_ill: Floats, if_well: Floats) -> Floats:
        return np.where(self.positive, if_ill[self.level], if_well[self.level])


class Ranking:
    """One method's probabilities. Needs two or more classes among the labels."""

    def __init__(self, layout: Layout, probability: Floats) -> None:
        self._layout, self._probability = layout, probability
        self._blocks = layout.ranked_rows
        self._ranked: dict[int, list[Ranked]] = {}

    def auc(self, classes: Ints) -> Linear:
        return self._mean(Ranked.auc, classes, by_class=True)

    def average_precision(self, classes: Ints) -> Linear:
        return self._mean(Ranked.average_precision, classes, by_class=False)

    def _rank(self, k: int) -> list[Ranked]:
        if k not in self._ranked:
            self._ranked[k] = [Ranked(self._probability[b, k], self._layout.label[b] == k) for b in self._blocks]
        return self._ranked[k]

    def _mean(self, score: Callable[[Ranked], tuple[float, Floats]], classes: Ints, *, by_class: bool) -> Linear:
        layout, count = self._layout, len(classes) * len(self._blocks)
        value, pulls, runs = 0.0, np.zeros(len(layout.run)), np.zeros(layout.runs)
        for k in classes:
            scored = [score(ranked) for ranked in self._rank(k)]
            values = np.array([each for each, _ in scored])
            shifts = values - values.mean()
            value += values.sum()
            for rows, ranked, (_, pull), shift in zip(self._blocks, self._rank(k), scored, shifts, strict=True):
                # Centring within a fold removes the variance between folds. Positives and negatives each get half back.
                if not layout.shared:
                    pull += shift / np.sqrt(2) / np.where(ranked.positive, ranked.ill.sum(), ranked.well.sum())
                pulls[rows] += pull
            runs += shifts if layout.complete else 0
        if not layout.complete:
            runs += np.bincount(layout.run, pulls)
        return Linear(float(value / count), pulls / count, runs / count, by_class)
