import numpy as np
import pytest
from sklearn import metrics as sk

from synthtrial.stats.layout import Answers, Layout
from synthtrial.stats.metrics import Scorer

RANKS = np.array([2, 0, 1])


def one_run(classes, size=60):
    rng = np.random.default_rng(1)
    label = rng.integers(classes, size=size)
    odds = np.exp(np.eye(classes)[label] + rng.normal(size=(size, classes)))
    probability = (odds / odds.sum(1, keepdims=True)).round(1)  # with ties
    cases = np.arange(size)
    return Layout(0 * cases, cases, cases, label, classes), Answers(odds.argmax(1), probability)


def each_class(score):
    return lambda y, a, **w: np.mean([score(y == k, a.probability[:, k], **w) for k in range(3)])


PEERS = {
    "accuracy": lambda y, a, **w: sk.accuracy_score(y, a.prediction, **w),
    "balanced_accuracy": lambda y, a, **w: sk.balanced_accuracy_score(y, a.prediction, **w),
    "precision": lambda y, a, **w: sk.precision_score(y, a.prediction, average="macro", **w),
    "f1": lambda y, a, **w: sk.f1_score(y, a.prediction, average="macro", **w),
    "specificity": lambda y, a, **w: np.mean([sk.recall_score(y != k, a.prediction != k, **w) for k in range(3)]),
    "kappa": lambda y, a, **w: sk.cohen_kappa_score(RANKS[y], RANKS[a.prediction], weights="quadratic", **w),
    "auc": each_class(sk.roc_auc_score),
    "pr_auc": each_class(sk.average_precision_score),
}


@pytest.mark.parametrize("metric", PEERS)
def test_score_and_influence_agree_with_scikit_learn(metric):
    layout, answers = one_run(3)
    score = Scorer(layout, answers, ranks=RANKS).score(metric)
    value = PEERS[metric](layout.label, answers)
    assert score.value == pytest.approx(value)
    for row in range(5):
        weight = np.ones(len(layout.label))
        weight[row] += 1e-6
        nudged = PEERS[metric](layout.label, answers, sample_weight=weight)
        assert score.rows[row] == pytest.approx((nudged - value) / 1e-6, abs=1e-6)


def test_unweighted_kappa_agrees_with_scikit_learn():
    layout, answers = one_run(3)
    assert Scorer(layout, answers).score("kappa").value == pytest.approx(
        sk.cohen_kappa_score(layout.label, answers.prediction)
    )


@pytest.mark.parametrize(("prevalence", "ppv", "npv"), [(None, 9 / 11, 8 / 9), (0.01, 0.009 / 0.207, 0.792 / 0.793)])
def test_predictive_values_follow_bayes(prevalence, ppv, npv):
    cases = np.arange(20)
    label, called = np.repeat([1, 0], 10), np.repeat([1, 0, 1, 0], [9, 1, 2, 8])
    scorer = Scorer(Layout(0 * cases, cases, cases, label, 2), Answers(called), prevalence=prevalence)
    found = [scorer.score(metric, 1).value for metric in ("sensitivity", "specificity", "ppv", "npv")]
    assert found == pytest.approx([0.9, 0.8, ppv, npv])
    assert scorer.score("auc") is None


def test_auc_is_taken_within_folds_unless_one_lacks_a_class():
    cases, label = np.arange(4), np.array([0, 1, 0, 1])
    ill = np.array([0.1, 0.2, 0.8, 0.9])
    answers = Answers(label, np.stack([1 - ill, ill], axis=1))
    assert Scorer(Layout(np.array([0, 0, 1, 1]), cases, cases, label, 2), answers).score("auc").value == 1
    lacking = Scorer(Layout(np.array([0, 0, 0, 1]), cases, cases, label, 2), answers)
    assert lacking.score("auc").value == 0.75
    assert lacking.by_run("auc") == [0.5, None]
