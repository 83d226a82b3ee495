"""From estimates to verdicts, with Holm's correction in both the p-values and the intervals."""

from dataclasses import dataclass
from typing import Literal

from synthtrial.stats.variance import Estimate

Word = Literal["helps", "harms", "no_difference", "inconclusive"]


@dataclass(frozen=True)
class Verdict:
    """`helps` or `harms` exactly when `p` is below alpha, and exactly when the interval leaves out 0."""

    delta: float
    ci_low: float
    ci_high: float
    p: float
    verdict: Word
    alpha: float
    """The share of alpha that Holm's procedure gave this comparison. The interval's level is 1 minus this."""


def decide(family: list[Estimate], *, alpha: float, margin: float) -> list[Verdict]:
    """Holm (1979). Each interval has the level of its own step, or of the step at which the procedure stopped."""
    verdicts, adjusted, level = {}, 0.0, alpha
    for step, index in enumerate(sorted(range(len(family)), key=lambda index: family[index].p)):
        found, left = family[index], len(family) - step
        if adjusted < alpha:
            level = alpha / left
        adjusted = min(max(adjusted, left * found.p), 1.0)
        low, high = found.interval(level)
        word: Word = "no_difference" if -margin < low and high < margin else "inconclusive"
        if adjusted < alpha:
            word = "helps" if found.value > 0 else "harms"
        verdicts[index] = Verdict(found.value, low, high, adjusted, word, level)
    return [verdicts[index] for index in range(len(family))]


def rounded(value: float, *thresholds: float, digits: int = 4) -> float:
    """Few digits, but enough to stay on the same side of each threshold."""
    while any((round(value, digits) < t, round(value, digits) > t) != (value < t, value > t) for t in thresholds):
        digits += 1
    return round(value, digits) + 0.0  # no negative zero
