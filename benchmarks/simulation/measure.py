"""Many simulated studies of one setting, through the product's own estimator and through the papers' t-test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from benchmarks.simulation.designs import Setting, draw_cohort
from benchmarks.simulation.models import MODELS
from synthtrial.core.seeds import seed_for
from synthtrial.stats.layout import Answers, Floats, Layout
from synthtrial.stats.linear import Linear
from synthtrial.stats.metrics import Scorer
from synthtrial.stats.variance import difference
from synthtrial.stats.verdict import decide

ALPHA = 0.05


@dataclass(frozen=True)
class Rates:
    false: float
    """The share of studies with no true effect that say `helps` or `harms`."""
    coverage: float
    """The share of studies with a true effect whose interval holds it."""
    width: float
    """The mean interval over the one that the true spread calls for, 2 × 1.96 SD; the worse of effect and none."""
    power: float
    """The share of studies with a true effect that say `helps`."""


def _rates(intervals: Floats, effect: float) -> Rates:
    """From (studies, [no effect, effect], [delta, low, high])."""
    delta, low, high = intervals.T
    return Rates(
        false=float(np.mean((low[0] > 0) | (high[0] < 0))),
        coverage=float(np.mean((low[1] <= effect) & (effect <= high[1]))),
        width=float(np.max((high - low).mean(1) / (2 * ndtri(1 - ALPHA / 2) * delta.std(1)))),
        power=float(np.mean(low[1] > 0)),
    )


def _score(layout: Layout, answers: Answers, metric: str) -> tuple[Linear, Floats]:
    """The score, and the score in each run. Counts give the latter faster than `Scorer.by_run` does."""
    scorer = Scorer(layout, answers)
    score = scorer.score(metric)
    assert score is not None
    if metric == "auc":
        return score, np.array(scorer.by_run(metric), float)
    counts = scorer.confusion.by_run
    hits, sizes = np.diagonal(counts, axis1=1, axis2=2), counts.sum(2)
    if metric == "accuracy":
        return score, hits.sum(1) / sizes.sum(1)
    return score, (hits / np.maximum(sizes, 1)).sum(1) / np.count_nonzero(sizes, axis=1)


def _t_over_runs(deltas: Floats) -> tuple[float, float, float]:
    deltas = deltas[~np.isnan(deltas)]
    reach = stdtrit(len(deltas) - 1, 1 - ALPHA / 2) * deltas.std(ddof=1) / np.sqrt(len(deltas))
    return deltas.mean(), deltas.mean() - reach, deltas.mean() + reach


def measure(setting: Setting, *, studies: int, seed: int) -> tuple[float, Rates, Rates]:
    """The true effect of the better arm, and the rates of the verdict and of the t-test over runs."""
    rng = np.random.default_rng(seed_for(seed, setting))
    ours, papers, gains = np.empty((studies, 2, 3)), np.empty((studies, 2, 3)), np.empty(studies)
    for study in range(studies):
        cohort = draw_cohort(setting, rng)
        arms = MODELS[setting.model](setting, cohort, rng)
        gains[study] = arms.gain
        control, control_runs = _score(cohort.layout, arms.control, setting.metric)
        for index, answers in enumerate([arms.same, arms.better]):
            score, runs = _score(cohort.layout, answers, setting.metric)
            [verdict] = decide([difference(cohort.layout, score, control)], alpha=ALPHA, margin=0.02)
            ours[study, index] = verdict.delta, verdict.ci_low, verdict.ci_high
            papers[study, index] = _t_over_runs(runs - control_runs)
    effect = float(gains.mean())
    return effect, _rates(ours, effect), _rates(papers, effect)
