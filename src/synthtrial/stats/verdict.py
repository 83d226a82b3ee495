"""From estimates to verdicts, with Holm's correction in both the p-values and the intervals."""

from dataclasses import dataclass

from synthtrial.outputs.stats import Verdict
from synthtrial.stats.variance import Estimate


@dataclass(frozen=True)
class Decision:
    """`helps` or `harms` exactly when `p` is below alpha, and exactly when the interval leaves out 0."""

    delta: float
    ci_low: float
    ci_high: float
    p: float
    verdict: Verdict
    alpha: float
    """The share of alpha that Holm's procedure gave this comparison. The interval's level is 1 minus this."""


def decide(family: list[Estimate], *, alpha: float, margin: float, share: float = 1.0) -> list[Decision]:
    """Holm (1979). Each interval has the level of its own step, or of the step at which the procedure stopped.

    This look may spend a `share` of alpha. The p-values allow for that too.
    """
    verdicts, adjusted, level = {}, 0.0, alpha
    for step, index in enumerate(sorted(range(len(family)), key=lambda index: family[index].p)):
        found, left = family[index], len(family) - step
        if adjusted < alpha:
            level = alpha * share / left
        adjusted = min(max(adjusted, left * found.p / share), 1.0)
        low, high = found.interval(level)
        word: Verdict = "inconclusive" if high >= margin else "no_difference" if low > -margin else "no_gain"
        if adjusted < alpha:
            word = "helps" if found.value > 0 else "harms"
        verdicts[index] = Decision(found.value, low, high, adjusted, word, level)
    return [verdicts[index] for index in range(len(family))]
