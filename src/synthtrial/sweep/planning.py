"""What more real images would buy, and how many the synthetic ones are worth, from a sweep of the training set's size.

The control's error is fitted as a power of its real images (Hestness et al. 2017). Each figure is a smooth function of
the points' scores, so its interval allows for patients and runs as every score's does (the delta method).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import approx_fprime

from synthtrial.core.columns import VALUE
from synthtrial.outputs.methods import METHOD
from synthtrial.outputs.stats import CI_HIGH, CI_LOW
from synthtrial.stats.linear import Linear
from synthtrial.stats.trial import Trial
from synthtrial.stats.variance import estimate
from synthtrial.sweep.together import at

FACTORS = (2, 4)
COLUMNS = ["question", METHOD, "real_images", VALUE, CI_LOW, CI_HIGH]


@dataclass(frozen=True)
class Curve:
    trial: Trial
    sizes: np.ndarray
    """The real training images at each point."""

    def scores(self, method: str) -> list[Linear]:
        found = [
            self.trial.scorer(at(point, method)).score(self.trial.params.metric) for point in range(len(self.sizes))
        ]
        return [score for score in found if score]

    def log_errors(self, scores: np.ndarray) -> np.ndarray:
        """Half a case is added, so that a perfect score has a logarithm."""
        return np.log(1 - scores + 0.5 / len(self.trial.layout.first))

    def exponent(self, scores: np.ndarray) -> float:
        """The error goes as the images to the power of minus this."""
        return float(-np.polyfit(np.log(self.sizes), self.log_errors(scores), 1)[0])

    def figure(self, function: Callable[[np.ndarray], float], scores: list[Linear]) -> np.ndarray:
        """A function of the scores, with the ends of its interval."""
        values = np.array([score.value for score in scores])
        slopes = approx_fprime(values, function)
        rows, runs = (slopes @ np.stack([getattr(score, part) for score in scores]) for part in ("rows", "runs"))
        found = estimate(self.trial.layout, Linear(function(values), rows, runs, scores[0].by_class))
        reach = found.critical(self.trial.params.alpha) * found.se if found.bounded else np.inf
        return found.value + np.array([0, -reach, reach])


def plan(curve: Curve, control: str, arms: list[str]) -> pd.DataFrame:
    """Rows for three questions, of which the last is left out unless the exponent is clearly above zero.

    `exponent`: of the error. `gain`: in the control's score, from the largest point to this many real images.
    `worth`: the real images that would raise the control as far as an arm's synthetic images did, at each point.
    """
    base, count, largest = curve.scores(control), len(curve.sizes), int(curve.sizes.argmax())
    exponent = curve.figure(curve.exponent, base)
    rows = [("exponent", control, np.nan, *exponent)]
    for factor in FACTORS:

        def gain(scores: np.ndarray, factor: int = factor) -> float:
            return (1 - scores[largest]) * (1 - factor ** -curve.exponent(scores))

        rows.append(("gain", control, factor * curve.sizes[largest], *curve.figure(gain, base).clip(-1, 1)))
    for arm in arms if exponent[1] > 0 else ():
        for point, (size, score) in enumerate(zip(curve.sizes, curve.scores(arm), strict=True)):

            def log_factor(scores: np.ndarray, point: int = point) -> float:
                errors = curve.log_errors(scores)
                return (errors[point] - errors[count]) / curve.exponent(scores[:count])

            with np.errstate(over="ignore"):  # a nearly flat curve leaves the interval without an upper end
                rows.append(("worth", arm, size, *size * np.expm1(curve.figure(log_factor, [*base, score]))))
    return pd.DataFrame(rows, columns=COLUMNS)
