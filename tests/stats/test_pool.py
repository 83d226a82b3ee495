import numpy as np
import pytest
from scipy import stats

from synthtrial.outputs.methods import Method
from synthtrial.stats import pool
from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import align

SELECTORS = [
    Method(*source, selector=name, labelling="conf") for source in (["ras"], ["sas", "g"]) for name in ("svm", "knn")
]
METHODS = {
    one.name: one for one in (Method("member", model="a"), Method("member", model="b"), Method("arm"), *SELECTORS)
}


def trial_of(table):
    labels = table.drop_duplicates("image")[["image", "label", "group"]]
    right = table.assign(right=table["prediction"] == table["label"]).pivot_table("right", ["run", "image"], "method")
    return align(table, labels, StatsParams(metric="accuracy")), right


def test_the_oracle_is_right_whenever_a_member_is(predictions):
    trial, right = trial_of(predictions({"member:a": 0.5, "member:b": 1, "real": 9}, classes=("x", "y", "z")))
    oracle = pool.with_oracle(trial, METHODS).scorer("oracle").score("accuracy").value
    assert oracle == pytest.approx(right[["member:a", "member:b"]].max(axis=1).mean())


def test_with_two_classes_members_agree_when_both_are_right_or_both_wrong(predictions):
    trial, right = trial_of(predictions({"member:a": 0.5, "member:b": 1}))
    shares = pool.agreement(trial, METHODS).set_index(["member", "other"])["agreement"]
    assert shares["a", "b"] == pytest.approx((right["member:a"] == right["member:b"]).mean())
    assert shares["a", "a"] == 1


def test_the_mean_and_the_best_on_test_are_the_papers(predictions):
    skills = {f"{source}:{name}:conf": 1 + (source != "ras") for source in ("ras", "sas:g") for name in ("svm", "knn")}
    trial, right = trial_of(predictions(skills, runs=6))
    by_run = right.groupby("run").mean()
    ras, sas = by_run.filter(like="ras"), by_run.filter(like="sas")
    table = pool.selectors(trial, METHODS).set_index(["source", "selector"])
    assert table.loc[("ras", "best_on_test"), "score"] == pytest.approx(ras.max(axis=1).mean())
    mean, deltas = table.loc["sas:g", "mean"], sas.mean(axis=1) - ras.mean(axis=1)
    assert mean["delta"] == pytest.approx(deltas.mean())
    assert mean["p_t"] == pytest.approx(stats.ttest_1samp(deltas, 0).pvalue)
    low, high = stats.ttest_1samp(sas.mean(axis=1), 0).confidence_interval()
    assert mean["reach_of_runs"] == pytest.approx((high - low) / 2)
    assert 0 < mean["delta_low"] < mean["delta"] < mean["delta_high"]
    assert np.isnan(table.loc[("ras", "mean"), "delta"])
