"""Choosing among systems on one run's validation images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from synthtrial.select.systems import System

CLEAR_LEAD = 2.0
"""Standard errors by which a rival must beat the default. The best of many rivals leads by chance otherwise."""


@dataclass(frozen=True)
class HeldOut:
    """Validation images that no selector or generator has learned from, as positions among the run's scored images."""

    positions: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    def credit(self, system: System) -> np.ndarray:
        """Each image's part of the system's balanced accuracy."""
        right = system.probabilities[self.positions].argmax(1) == self.labels
        return right / np.bincount(self.labels)[self.labels] / len(np.unique(self.labels))

    def score(self, system: System) -> float:
        return round(float(self.credit(system).sum()), 9)

    def highest(self, systems: Sequence[System]) -> System:
        """The first of those with the highest balanced accuracy."""
        return max(systems, key=self.score)

    def best(self, default: System, rivals: Sequence[System]) -> System:
        """The default, unless a rival is clearly better. Errors are summed by patient."""
        leaders = []
        for rival in rivals:
            gains = np.bincount(self.groups, self.credit(rival) - self.credit(default))
            # The standard error if each patient's gain has mean zero, as in McNemar's test.
            if gains.sum() > CLEAR_LEAD * np.sqrt((gains**2).sum()) + 1e-9:
                leaders.append(rival)
        return self.highest(leaders or [default])
