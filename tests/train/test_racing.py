import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from synthtrial.compute.rows import Rows
from synthtrial.core.errors import UserError
from synthtrial.model.loaded import Model
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.params import Encoder, ModelParams, Recipe
from synthtrial.nets.training import Training
from synthtrial.outputs.select import SelectOutput
from synthtrial.outputs.train import POOL, TrainOutput
from synthtrial.report.sections.leaderboard import leaderboard
from synthtrial.train.costs import count_work
from synthtrial.train.params import Race
from synthtrial.train.racing import beaten, refit_of
from tests.pipeline import run
from tests.tiny import NET, SCARCE, make_study, tiny_params, write_stripes

RACE = {
    "runs": 2,
    "train": {
        "pool": {
            "tuned": {"backbone": NET, "steps": 80},
            "stuck": {"backbone": NET, "steps": 80, "lr": 1e-9},
            "layers": {"backbone": NET, "frozen": True, "penalty": 10, "pooling": "layers"},
        },
        "race": {"finalists": 1, "refit": "heads"},
    },
}


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    source = {"data": {"source": str(write_stripes(tmp_path_factory.mktemp("stripes"), 80))}}
    return run(make_study(tmp_path_factory.mktemp("raced"), source, SCARCE, RACE), last="ship"), source


def test_a_member_that_cannot_learn_keeps_its_heat_and_stays_out_of_the_vote(raced):
    study, _ = raced
    out = TrainOutput(study / POOL)
    assert out.curves.load().groupby("model")["step"].max().to_dict() == {"tuned": 80, "stuck": 20, "layers": 0}
    assert [arm.finalist for arm in out.arms.load()] == [[True], [False], []]
    answers = SelectOutput(study).predictions.load().query("run == 0").pivot(index="image", columns="method")["p_down"]
    voters = answers[["member:tuned", "member:layers"]].mean(axis=1)  # layers stands for linear
    assert answers["pool_vote"].to_numpy() == pytest.approx(voters, abs=1e-6)


def test_each_run_has_its_own_finalists():
    losses = {(0, "a", 0): 0.1, (1, "b", 0): 0.2, (0, "a", 1): 0.9, (1, "b", 1): 0.8}
    assert beaten(losses, Race(finalists=1)) == {(1, "b", 0), (0, "a", 1)}


def test_a_refit_adds_the_validation_images_and_chooses_no_step_on_them(tmp_path):
    train, val = (Examples([Rows(tmp_path, np.array(rows))], np.array([0, 1])) for rows in ([4, 2], [7, 9]))
    job = Training("one", ModelParams(), Recipe(checks=3), TrainingData(train, val, [0, 1], True), 0)
    again = refit_of(job, Race(refit="all"))
    assert (again.data.real.views[0].index.tolist(), again.data.real.labels.tolist()) == ([4, 2, 7, 9], [0, 1, 0, 1])
    assert again.recipe.checks == 1
    assert refit_of(job, Race(refit="heads")) is None


def test_a_refitted_member_is_validated_before_and_tested_and_shipped_after(raced, tmp_path, monkeypatch):
    study, source = raced
    monkeypatch.setenv("SYNTHTRIAL_CACHE", str(study / ".dvc/tmp/synthtrial"))
    once = make_study(tmp_path / "once", source, SCARCE, RACE, {"train": {"race": {"refit": "none"}}})
    run(once, last="train_pool", skip=["generate@placebo", "verify@placebo", "train_real", "train@placebo", "verdict"])
    before, after = (TrainOutput(one / POOL).probabilities.load().query("model == 'layers'") for one in (once, study))
    assert (before["0"] == after["0"]).groupby(before["role"]).mean().to_dict() == {"val": 1, "test": 0}

    make_study(study, source, SCARCE, RACE, {"select": {"best": "layers"}})
    model = Model(run(study, first="select", last="ship") / "models/best")
    assert [list(system.members) for system in model.systems] == [["layers"]]
    shipped = load_file(study / "models/best/run0-layers.safetensors")["head.bias"]
    assert shipped == pytest.approx(load_file(next((study / POOL).glob("weights/*/layers/0.*")))["head.bias"])


def test_the_leaderboard_ranks_by_validation_and_counts_the_work(raced):
    study, _ = raced
    validation = SelectOutput(study).validation.load()
    arms = [arm for out in TrainOutput.all([], study) for arm in out.arms.load()]
    board = leaderboard(arms, validation).values.set_index("member")
    assert set(board.index) == {"linear", "tuned", "stuck", "layers"}
    assert board["validation"].is_monotonic_decreasing
    assert board.loc["stuck", "validation"] == validation.set_index("method").loc["member:stuck", "score"]
    assert board.loc["tuned", "training_tflop"] > 5 * board.loc["linear", "training_tflop"]


def test_resnet18_has_its_published_size_and_work(tmp_path):
    count_work(tmp_path, Encoder(backbone="random:resnet18", size=224), None)
    work = pd.read_json(tmp_path / "work.json", typ="series")
    assert (work["weights"], work["forward"] / 2) == (11_176_512, pytest.approx(1.814e9, rel=0.01))


def test_only_a_member_can_be_shipped_by_name():
    with pytest.raises(UserError, match="not in the pool"):
        tiny_params({"select": {"best": "tunde"}})
