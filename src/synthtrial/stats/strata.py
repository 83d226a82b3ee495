"""How much the patients can tell about their own variance: the small-sample corrections for few or unequal clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

ALIKE = 0.2
"""The working correlation of one patient's images. It shapes the corrections only; the variance is measured."""


@dataclass(frozen=True)
class Strata:
    """How the cases of each stratum (a class, or all cases) are divided among patients."""

    of_row: NDArray[np.intp]
    cell: NDArray[np.intp]
    """Each row's place in the flattened (patients, strata) tables."""
    cases: NDArray[np.intp]
    """(patients, strata): the number of distinct cases."""

    @property
    def count(self) -> int:
        return self.cases.shape[1]

    @cached_property
    def patients(self) -> NDArray[np.intp]:
        return np.count_nonzero(self.cases, axis=0)

    @cached_property
    def _share(self) -> NDArray[np.float64]:
        rows = np.bincount(self.cell, minlength=self.cases.size).reshape(self.cases.shape)
        return rows / rows.sum(0)

    @cached_property
    def _leverage(self) -> NDArray[np.float64]:
        """CR2 (Bell and McCaffrey 2002): a patient pulls the mean towards them, and so seems too near it."""
        return 1 / np.sqrt(np.where(self._share < 1, 1 - self._share, np.inf))

    @cached_property
    def _moments(self) -> tuple[float, float, float]:
        """Under the working correlation: the true variance, and tr(M) and tr(M²) for the corrected sums' covariance M.

        M is a diagonal plus a matrix of low rank, so it is never formed.
        """
        share, leverage = self._share, self._leverage
        variance = share**2 * (ALIKE + (1 - ALIKE) / np.maximum(self.cases, 1)) * (share < 1)
        diagonal = (leverage**2 * variance).sum(1)
        pair = [leverage * share, leverage * (share * variance.sum(0) / 2 - variance)]
        left, right = np.hstack(pair), np.hstack(pair[::-1])
        rest, core = (left * right).sum(1), right.T @ left
        return variance.sum(), (diagonal + rest).sum(), diagonal @ (diagonal + 2 * rest) + np.vdot(core, core.T)

    @cached_property
    def enlarge(self) -> NDArray[np.float64]:
        """The factor on each row's contribution that makes the variance unbiased under the working correlation."""
        true, expected, _ = self._moments
        return self._leverage.ravel()[self.cell] * (np.sqrt(true / expected) if expected > 0 else 1)

    @cached_property
    def df(self) -> float:
        """Satterthwaite's degrees of freedom. A rare class, or a few patients with most of the images, leave few."""
        _, expected, squared = self._moments
        return max(float(expected**2 / squared), 1.0) if expected > 0 else 1.0
