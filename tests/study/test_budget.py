import pytest

from synthtrial.data.survey import Survey
from synthtrial.nets.pace import Pace
from synthtrial.study import budget, cost, presets
from tests.tiny import tiny_params


def survey(images, side=512):
    return Survey({"source": "somewhere"}, {"a": images // 2, "b": images // 2}, {}, 0, False, side, 3, None)


@pytest.fixture
def plan(monkeypatch):
    """On a machine that trains on 100 images a second."""
    monkeypatch.setenv("SYNTHTRIAL_WORKERS", "2")
    monkeypatch.setattr(budget, "pace_of", lambda *_: Pace(0.01, 0.003))
    monkeypatch.setattr(cost, "_generator", lambda *_: (20, 0.001))

    def within(minutes, seen, changes=None):
        return budget.within(minutes, seen, lambda recipe: presets.choose({"params": recipe}, seen, changes or {}))

    return within


def test_time_buys_steps_and_then_pixels(plan):
    found = {minutes: plan(minutes, survey(3000)) for minutes in (20, 30, 240)}
    for minutes, (_, seconds) in found.items():
        assert seconds == pytest.approx(60 * minutes, rel=0.05)
    short, longer, longest = (params for params, _ in found.values())
    assert short.crop.size == longer.crop.size < longest.crop.size
    assert short.train.recipe.steps < longer.train.recipe.steps


def test_too_little_time_gives_the_smallest_study_and_says_what_it_takes(plan):
    params, seconds = plan(1, survey(3000))
    assert (params.crop.size, params.train.recipe.steps) == (64, budget.FEWEST_STEPS)
    assert seconds > 60


def test_small_images_are_stored_small_and_the_users_own_values_stand(plan):
    params, _ = plan(600, survey(200, side=28), {"train": {"recipe": {"steps": 7}}})
    assert (params.crop.size, params.train.models["vit"].size, params.train.recipe.steps) == (64, 128, 7)


def test_a_measured_estimate_grows_with_runs_and_steps():
    def arms(**changes):
        params = tiny_params(changes)
        return cost.estimate(params, cost.Sizes.of(params, None))["Arms of real images"]

    assert 0 < arms(runs=5) == pytest.approx(arms(runs=10) / 2)
    assert arms(runs=5, train={"recipe": {"steps": 100_000}}) > 10 * arms(runs=5)
