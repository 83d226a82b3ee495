import numpy as np
import pandas as pd
import pytest

from synthtrial.data.survey import Survey
from synthtrial.nets.pace import HEAD_SECONDS, PIXEL_SECONDS, ROW_SECONDS, Pace
from synthtrial.stats.planning import expected_reach
from synthtrial.study import budget, cost, presets
from synthtrial.study.forecast import duration, forecast
from tests.tiny import SCARCE, tiny_params


def survey(images, side=512, each=1):
    rows = np.arange(images)
    table = {"image": rows, "family": rows, "group": rows // each, "label": np.take(["a", "b"], rows // each % 2)}
    return Survey({"source": "somewhere"}, pd.DataFrame(table).assign(given="", leaked=False), False, side, 3, None)


def pace(*_):
    return Pace(0.06, 0.02)


@pytest.fixture
def plan(monkeypatch):
    monkeypatch.setenv("SYNTHTRIAL_WORKERS", "2")
    monkeypatch.setattr(budget, "pace_of", pace)
    monkeypatch.setattr(cost, "generator_pace", lambda *_: (2, 0.2, 0.001))

    def within(minutes, seen, per_class=None, changes=None):
        return budget.within(minutes, seen, per_class, lambda own: presets.choose({"params": own}, seen, changes or {}))

    return within


def test_time_buys_a_narrower_interval_and_a_pool_and_is_not_passed(plan):
    short, long = (plan(minutes, survey(200), 20) for minutes in (3, 8))
    assert 0.8 * 180 < sum(short.seconds.values()) <= 180
    assert 0.8 * 480 < sum(long.seconds.values()) <= 480
    assert (short.params.runs < long.params.runs) and (short.reach > long.reach)
    assert (long.params.split.train_cap, long.params.split.folds) == (20, "none")
    assert long.params.train.pool_runs < long.params.runs
    assert "dinov2" in long.params.train.pool
    assert f"about ±{100 * long.reach:.1f} points" in forecast(long, 480)
    sooner = sum(long.seconds.values()) - long.seconds["The pool"] - long.seconds["Saving the model"]
    assert f"verdict should come within {duration(sooner)}" in forecast(long, 480)


def test_with_plenty_of_images_fine_tuning_comes_before_further_views(plan):
    (seen := survey(3000)).manifest["given"] = np.repeat(["train", "test"], [2400, 600])
    params = plan(20, seen).params
    assert {"dinov2", "cnn"} <= {*params.train.pool}
    assert (params.train.recipe.views, params.train.pool["layers"].penalty) == (1, 1000)


def test_many_images_a_patient_narrow_the_expected_interval_but_less_than_as_many_patients():
    def reach(images, each):
        table = survey(images, each=each).manifest
        return expected_reach(pd.concat(table.assign(run=run) for run in range(10)), 0.04)

    assert reach(2000, 1) < reach(2000, 100) < reach(20, 1) / 4


def test_much_time_buys_a_race_and_a_refit(plan):
    train = plan(300, survey(200), 20, {"runs": 2, "train": {"pool_runs": 1}}).params.train
    assert [*train.pool] == ["dinov2", "layers", "close", "cnn", "whole", "last"]
    assert (train.race.finalists, train.race.refit) == (2, "all")


def test_too_little_time_gives_the_smallest_study_and_says_what_to_cut(plan):
    found = plan(1, survey(600, each=30), 20)
    assert (found.params.runs, [*found.params.train.pool], found.params.split.folds) == (5, ["layers"], "auto")
    assert "its longest part is “Starting stages" in forecast(found, 60)
    assert "--per-class" in forecast(found, 60)


def test_small_images_are_stored_small_and_the_users_own_values_stand(plan):
    params = plan(4, survey(100, side=28), changes={"runs": 3}).params
    assert (params.crop.size, params.train.models["linear"].size, params.runs) == (64, 112, 3)


def test_an_estimate_counts_each_image_and_view_once(monkeypatch):
    monkeypatch.setenv("SYNTHTRIAL_WORKERS", "1")
    folds = {"runs": 10, "split": {"folds": 5, "train_cap": None}, "train": {"real_arms": []}}
    parts = cost.estimate(tiny_params(SCARCE, folds), survey(50), pace)
    heads = 10 * (HEAD_SECONDS + 32 * 4 * ROW_SECONDS["last"])
    view = 0.02 + PIXEL_SECONDS * 32**2
    assert parts["Arms of real images"] == pytest.approx(heads + 50 * (0.02 + 3 * view))
    assert parts["Arms with placebo"] == pytest.approx(heads + 10 * 32 * view)  # a quarter of 32 × 4 rows a run
