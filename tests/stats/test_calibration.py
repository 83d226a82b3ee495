"""A quick, seeded part of `benchmarks.calibration`. Limits allow for the error of this few studies."""

import numpy as np
import pytest
from scipy.stats import binom, norm

from benchmarks.going_on import rates
from benchmarks.simulation.designs import Setting
from benchmarks.simulation.measure import measure
from synthtrial.stats.params import StatsParams

STUDIES = 400


@pytest.mark.parametrize(
    "setting",
    [
        Setting("steady", 30, 10),
        Setting("unsteady", 500, 3),
        Setting("unsteady", 500, 5, shares=(0.6, 0.4), images=8, alike=0),
        Setting("unsteady", 100, 5, 5),
        Setting("refit weak", 100, 10, 5),
        Setting("refit generator", 100, 5, 5),
        Setting("unsteady", 100, 5, metric="auc"),
    ],
    ids=lambda setting: f"{setting.design}, {setting.model}, {setting.runs} runs, {setting.metric}",
)
def test_verdicts_keep_their_error_rate_without_needless_width(setting):
    _, ours, _ = measure(setting, studies=STUDIES, seed=0)
    assert ours.false <= binom.ppf(0.99, STUDIES, 0.05) / STUDIES
    assert ours.coverage >= binom.ppf(0.01, STUDIES, 0.95) / STUDIES
    assert setting.runs < 5 or ours.width <= 1.5


def test_a_real_effect_is_found_and_the_t_test_over_runs_is_caught_out():
    _, ours, papers = measure(Setting("steady", 500, 5), studies=200, seed=0)
    assert ours.power > 0.9
    assert papers.false > 0.15


def test_going_on_until_decided_keeps_the_error_rates():
    false, missed, looks = rates(Setting("unsteady", 100, 5, images=1.5, drawn=10), studies=200, seed=0)
    assert max(false, missed) <= binom.ppf(0.99, 200, 0.05) / 200
    assert looks > 1.1  # some studies did go on


def test_the_looks_share_alpha_where_all_variance_is_the_runs():
    runs = 2 ** np.arange(8)
    steps = np.random.default_rng(0).normal(size=(200_000, 8)) * np.sqrt(np.diff(runs, prepend=0))
    limits = norm.isf([0.025 * StatsParams(extensions=look).share_of_alpha for look in range(8)])
    assert 0.045 < (np.abs(steps.cumsum(1)) / np.sqrt(runs) > limits).any(1).mean() <= 0.05
