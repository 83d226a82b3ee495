"""Scores that are functions of a confusion matrix.

Each formula takes counts as (..., true class, predicted class). It is written once, and its influence function is its
derivative, taken by a complex step (Squire and Trapp 1998), which is exact to rounding.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from synthtrial.stats.layout import Ints, Layout
from synthtrial.stats.linear import Linear

Formula = Callable[[NDArray], NDArray]
_STEP = 1e-20


def _ratio(top: NDArray, bottom: NDArray) -> NDArray:
    """0 where nothing was counted, as scikit-learn has it."""
    empty = np.real(bottom) == 0
    return np.where(empty, 0, top / np.where(empty, 1, bottom))


def _hits(counts: NDArray) -> NDArray:
    return np.diagonal(counts, axis1=-2, axis2=-1)


def accuracy(counts: NDArray) -> NDArray:
    return _hits(counts).sum(-1) / counts.sum((-2, -1))


def recalls(counts: NDArray) -> NDArray:
    return _ratio(_hits(counts), counts.sum(-1))


def precisions(counts: NDArray) -> NDArray:
    return _ratio(_hits(counts), counts.sum(-2))


def f1s(counts: NDArray) -> NDArray:
    return _ratio(2 * _hits(counts), counts.sum(-1) + counts.sum(-2))


def specificities(counts: NDArray) -> NDArray:
    others = counts.sum((-2, -1))[..., None] - counts.sum(-1)
    return _ratio(others - (counts.sum(-2) - _hits(counts)), others)


def predictive_values(counts: NDArray, *, positive: bool, prevalence: float | None) -> NDArray:
    """Bayes' rule for each class against the rest, at the given prevalence or else the observed one."""
    ill = counts.sum(-1) / counts.sum((-2, -1))[..., None] if prevalence is None else prevalence
    found, cleared = recalls(counts), specificities(counts)
    if positive:
        return _ratio(found * ill, found * ill + (1 - cleared) * (1 - ill))
    return _ratio(cleared * (1 - ill), cleared * (1 - ill) + (1 - found) * ill)


def kappa(counts: NDArray, *, ranks: Ints | None) -> NDArray:
    """Cohen's kappa; with each class's rank among the grades, quadratically weighted."""
    cost = 1 - np.eye(counts.shape[-1]) if ranks is None else np.subtract.outer(ranks, ranks) ** 2
    by_chance = ((counts.sum(-1) @ cost) * counts.sum(-2)).sum(-1) / counts.sum((-2, -1))
    return _ratio(by_chance - (counts * cost).sum((-2, -1)), by_chance)


def mean_over(per_class: Formula, classes: Ints) -> Formula:
    return lambda counts: per_class(counts)[..., classes].mean(-1)


class Confusion:
    """One method's counts, pooled over runs, so that a fold without some class needs no special case."""

    def __init__(self, layout: Layout, prediction: Ints) -> None:
        size = layout.classes
        self._cell = layout.label * size + prediction
        self.by_run = np.bincount(layout.run * size**2 + self._cell, minlength=layout.runs * size**2).reshape(
            -1, size, size
        )
        self.counts = self.by_run.sum(0)

    def score(self, formula: Formula, *, by_class: bool = False) -> Linear:
        slope = np.zeros(self.counts.size)
        filled = np.flatnonzero(self.counts)
        for cells in np.array_split(filled, 1 + len(filled) * slope.size // 2**20):  # bounds memory with many classes
            nudged = np.tile(self.counts.ravel().astype(complex), (len(cells), 1))
            nudged[np.arange(len(cells)), cells] += _STEP * 1j
            slope[cells] = formula(nudged.reshape(-1, *self.counts.shape)).imag / _STEP
        runs = self.by_run.reshape(len(self.by_run), -1).astype(float) @ slope
        return Linear(float(formula(self.counts)), slope[self._cell], runs, by_class)
