"""The tests that papers report. Each ignores one source of chance, so none of them decides a verdict.

The paired t and Wilcoxon tests compare the runs' scores, and take the test patients as fixed. McNemar's and DeLong's
tests compare two fixed models on independent cases: each case counts once, in the first run that tests it.
"""

from typing import TypedDict

import numpy as np
from scipy import stats

from synthtrial.stats.layout import Answers, Floats, Layout
from synthtrial.stats.metrics import Scorer


class OverRuns(TypedDict):
    p_t: float | None
    p_wilcoxon: float | None
    p_shapiro: float | None


def over_runs(deltas: Floats) -> OverRuns:
    """P-values from the runs' differences. None where a test is not defined."""
    deltas = deltas.round(12)  # equal differences must tie, whatever the rounding of the two scores
    if len(deltas) < 2:
        return {"p_t": None, "p_wilcoxon": None, "p_shapiro": None}
    if not deltas.any():
        return {"p_t": 1.0, "p_wilcoxon": 1.0, "p_shapiro": None}
    varies = np.ptp(deltas) > 0
    return {
        "p_t": float(stats.ttest_1samp(deltas, 0).pvalue) if varies else None,
        "p_wilcoxon": _wilcoxon(deltas),
        "p_shapiro": float(stats.shapiro(deltas).pvalue) if varies and len(deltas) > 2 else None,
    }


def _wilcoxon(deltas: Floats) -> float:
    """With ties scipy tries every pattern of signs one by one, for a second at 13 runs. This does so all at once."""
    if len(deltas) > 13:
        return float(stats.wilcoxon(deltas).pvalue)
    deltas = deltas[deltas != 0]
    ranks = stats.rankdata(np.abs(deltas))
    signs = (np.arange(2 ** len(deltas))[:, None] >> np.arange(len(deltas)) & 1) * 2 - 1
    return float(np.mean(np.abs(signs @ ranks) >= abs(np.sign(deltas) @ ranks)))


def mcnemar(layout: Layout, method: Answers, control: Answers) -> float:
    """The exact test, on whether each case was called right."""
    ours, theirs = ((each.prediction == layout.label)[layout.first] for each in (method, control))
    won, lost = int(np.sum(ours & ~theirs)), int(np.sum(~ours & theirs))
    return min(1.0, 2 * float(stats.binom.cdf(min(won, lost), won + lost, 0.5)))


def delong(layout: Layout, method: Answers, control: Answers) -> float | None:
    """DeLong et al. (1988), on the AUC; with more than two classes, on their mean AUC against the rest."""
    rows = layout.first
    label = layout.label[rows]
    once = Layout(np.zeros_like(rows), layout.case[rows], np.arange(len(rows)), label, layout.classes)
    ours, theirs = (Scorer(once, each.take(rows)).score("auc") for each in (method, control))
    if ours is None or theirs is None or np.bincount(label)[once.present].min() < 2:
        return None
    delta = ours - theirs
    variance = sum(np.sum(label == k) * delta.rows[label == k].var(ddof=1) for k in once.present)
    if variance < 1e-24:
        return 1.0 if abs(delta.value) < 1e-12 else None
    return float(2 * stats.norm.sf(abs(delta.value) / np.sqrt(variance)))
