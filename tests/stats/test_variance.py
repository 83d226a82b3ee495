import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from synthtrial.stats.layout import Answers, Layout
from synthtrial.stats.metrics import Scorer
from synthtrial.stats.strata import ALIKE
from synthtrial.stats.variance import Estimate, difference, estimate, score_interval


def shared(runs, group, label=None):
    label = np.zeros_like(group) if label is None else label
    run, case = np.indices((runs, len(group))).reshape(2, -1)
    return Layout(run, case, group[case], label[case], 2)


def score(layout, right, metric="accuracy"):
    return Scorer(layout, Answers(np.where(np.ravel(right), layout.label, 1 - layout.label))).score(metric)


def test_shared_test_set_gives_the_two_way_anova():
    rng = np.random.default_rng(0)
    right = rng.random((5, 40)) < np.linspace(0.3, 0.7, 5)[:, None] + rng.uniform(-0.3, 0.3, 40)
    of_run, of_patient = right.mean(1, keepdims=True), right.mean(0)
    runs, patients = 40 * of_run.var(ddof=1), 5 * of_patient.var(ddof=1)
    residual = ((right - of_run - of_patient + right.mean()) ** 2).sum() / (4 * 39)
    layout = shared(5, np.arange(40))
    found = estimate(layout, score(layout, right))
    assert runs > residual
    assert found.se**2 == pytest.approx((runs + patients - residual) / 200)
    assert found.between == pytest.approx(stats.sem(of_run.ravel()) ** 2)
    assert found.patient_df == pytest.approx(39)


def test_folds_count_the_patients_once_and_agree_with_statsmodels():
    cases = np.arange(120)
    group = cases // 3
    right = np.random.default_rng(0).random(120) < 0.7
    layout = Layout(group % 4, cases, group, 0 * cases, 2)
    found = estimate(layout, score(layout, right))
    by_patient, by_fold = (
        sm.OLS(right * 1.0, np.ones(120)).fit(cov_type="cluster", cov_kwds={"groups": each}).bse[0]
        for each in (group, group % 4)
    )
    assert np.sqrt([found.patients, found.between]) == pytest.approx([by_patient, by_fold])
    assert found.se == pytest.approx(max(by_patient, by_fold))


def test_balanced_accuracy_has_welchs_variance():
    label = np.repeat([0, 1], [30, 8])
    right = np.random.default_rng(0).random(38) < 0.6
    layout = shared(1, np.arange(38), label)
    found = estimate(layout, score(layout, right, "balanced_accuracy"))
    assert found.patients == pytest.approx((stats.sem(right[:30]) ** 2 + stats.sem(right[30:]) ** 2) / 4)
    assert found.patient_df == pytest.approx((1 / 30 + 1 / 8) ** 2 / (1 / 30**2 / 29 + 1 / 8**2 / 7))


def test_degrees_of_freedom_of_unequal_patients_match_the_full_matrices():
    group = np.repeat(np.arange(7), [1, 2, 2, 3, 5, 8, 20])
    member = np.eye(7)[group].T
    covariance = ALIKE * member.T @ member + (1 - ALIKE) * np.eye(41)
    sums = member @ (np.eye(41) - 1 / 41) / np.sqrt(1 - member.mean(1))[:, None]
    roots = np.linalg.eigvalsh(sums @ covariance @ sums.T)
    assert shared(1, group).as_one.df == pytest.approx(roots.sum() ** 2 / (roots**2).sum())


def test_repeating_a_patients_images_adds_no_certainty():
    right = np.random.default_rng(0).random((3, 30)) < 0.7
    once, often = shared(3, np.arange(30)), shared(3, np.arange(300) // 10)
    assert estimate(often, score(often, right.repeat(10, axis=1))).se == pytest.approx(
        estimate(once, score(once, right)).se
    )


@pytest.mark.parametrize("patients", [6, 8, 12])
def test_unanimous_patients_weigh_no_more_than_a_sign_test(patients):
    layout = shared(3, np.arange(50 * patients) // 50)
    found = difference(layout, score(layout, True), score(layout, False))
    assert found.p == pytest.approx(stats.binomtest(patients, patients).pvalue)


def test_interval_of_independent_cases_is_wilsons():
    found = Estimate(0.9, 0.9 * 0.1 / 50, 0, 0, 1e9, 1, 50)
    assert score_interval(found, 0.05, patients=50, cases=50) == pytest.approx(
        proportion_confint(45, 50, method="wilson")
    )
    perfect = Estimate(1.0, 0, 0, 0, 1e9, 1, 10)
    assert score_interval(perfect, 0.05, patients=10, cases=500) == pytest.approx(
        proportion_confint(10, 10, method="wilson")
    )
