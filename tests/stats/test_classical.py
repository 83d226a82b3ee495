import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from statsmodels.stats.contingency_tables import mcnemar

from synthtrial.stats.classical import over_runs
from synthtrial.stats.compare import compare_predictions


@pytest.mark.parametrize("deltas", [[1, 2, -3, 4, 6], [1, 1, -1, 0, 2, 2, 3], [3, -1], list(range(-4, 15))])
def test_wilcoxon_agrees_with_scipy_with_ties_and_zeros(deltas):
    assert over_runs(np.array(deltas) / 100)["p_wilcoxon"] == pytest.approx(stats.wilcoxon(deltas).pvalue)


def test_runs_that_do_not_vary_give_no_nan():
    assert over_runs(np.zeros(5)) == {"p_t": 1, "p_wilcoxon": 1, "p_shapiro": None}
    assert over_runs(np.full(5, 0.1)) == {"p_t": None, "p_wilcoxon": 0.0625, "p_shapiro": None}


def test_the_papers_tests_agree_with_their_peers(predictions):
    table = predictions({"real": 1.0, "gan": 1.3}, runs=6)
    [finding] = compare_predictions(table, control="real").findings
    scores = table.groupby(["method", "run"]).apply(lambda run: balanced_accuracy_score(run.label, run.prediction))
    assert finding.delta == pytest.approx((scores["gan"] - scores["real"]).mean())
    assert finding.p_t == pytest.approx(stats.ttest_rel(scores["gan"], scores["real"]).pvalue)
    assert finding.p_shapiro == pytest.approx(stats.shapiro(scores["gan"] - scores["real"]).pvalue)

    first = [table[(table.method == name) & (table.run == 0)] for name in ("gan", "real")]
    counts = stats.contingency.crosstab(*(run.label == run.prediction for run in first)).count
    assert finding.p_mcnemar == pytest.approx(mcnemar(counts, exact=True).pvalue)

    # DeLong's test from its definition, over all pairs of a positive and a negative image.
    ours, theirs = (
        np.greater.outer(*(run.p_pneumonia[run.label == name].to_numpy() for name in ("pneumonia", "normal"))) * 1.0
        for run in first
    )
    pairs = ours - theirs
    z = pairs.mean() / np.hypot(stats.sem(pairs.mean(0)), stats.sem(pairs.mean(1)))
    assert finding.p_delong == pytest.approx(2 * stats.norm.sf(abs(z)))
