"""From probabilities to labels: the threshold, and the one that gives a wanted sensitivity."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from synthtrial.core.errors import UserError


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold on the positive class's probability, and how it did on validation images."""

    positive: str
    wanted: float
    threshold: float
    sensitivity: float
    sensitivity_interval: tuple[float, float]
    specificity: float
    specificity_interval: tuple[float, float]
    positives: int
    """Positive patients in validation."""

    @property
    def needed(self) -> int:
        """The positive patients who must all be found to show the wanted sensitivity with 95% confidence."""
        return math.ceil(math.log(0.05) / math.log(self.wanted))

    @property
    def how_to_keep(self) -> str:
        """With all digits: the threshold lies just below a positive's probability, which rounding could miss."""
        return (
            f"To keep it, set ship.threshold to {max(self.threshold, 0)!r} and ship.positive to '{self.positive}' "
            "in the study's params.yaml, and run `dvc repro`."
        )

    def __str__(self) -> str:
        def shown(value: float, interval: tuple[float, float]) -> str:
            return f"{value:.1%} (95% interval {interval[0]:.1%} to {interval[1]:.1%})"

        said = (
            f"An image is '{self.positive}' when that probability is above {self.threshold:.4g}. On validation images "
            f"the sensitivity for '{self.positive}' is {shown(self.sensitivity, self.sensitivity_interval)} and the "
            f"specificity {shown(self.specificity, self.specificity_interval)}. Images from elsewhere may differ."
        )
        if self.positives < self.needed:
            said += (
                f" Too few positives: validation has {self.positives} such patients, and a sensitivity of "
                f"{100 * self.wanted:g}% takes {self.needed} to show. Do not rely on it."
            )
        return said


def operating_point(
    chances: np.ndarray, is_positive: np.ndarray, patients: tuple[int, int], positive: str, wanted: float
) -> OperatingPoint:
    """`patients` counts positive and other patients. They are the sample size, as their images are correlated."""
    if not 0 < wanted < 1:
        raise UserError(f"The sensitivity is {wanted:g}. Give a share between 0 and 1, such as 0.95.")
    if not all(patients):
        raise UserError(f"Validation lacks images with or without '{positive}', so no threshold can be set.")
    ill = np.sort(chances[is_positive].astype(float))
    # A new positive falls below the k-th lowest of n with chance k / (n + 1).
    missed = max(0, math.floor((1 - wanted) * (patients[0] + 1) + 1e-9) - 1)
    threshold = float(np.nextafter(ill[len(ill) * missed // patients[0]], -1))
    found, cleared = float((ill > threshold).mean()), float((chances[~is_positive].astype(float) <= threshold).mean())
    rates = found, _interval(found, patients[0]), cleared, _interval(cleared, patients[1])
    return OperatingPoint(positive, wanted, threshold, *rates, patients[0])


def decide(chances: np.ndarray, positive: int, threshold: float) -> np.ndarray:
    """Above the threshold, the positive class. Below it, the likeliest other class. Exactly on it, the likeliest."""
    others = np.where(np.arange(chances.shape[1]) == positive, -1, chances).argmax(1)
    own = chances[:, positive]
    return np.select([own > threshold, own < threshold], [positive, others], chances.argmax(1))


def _interval(share: float, count: int) -> tuple[float, float]:
    """Clopper and Pearson's."""
    right, wrong = share * count, (1 - share) * count
    low = betaincinv(right, wrong + 1, 0.025) if right else 0
    return float(low), float(betaincinv(right + 1, wrong, 0.975) if wrong else 1)
