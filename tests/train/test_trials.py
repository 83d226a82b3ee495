import numpy as np
import pandas as pd
import pytest

from synthtrial.core.errors import UserError
from synthtrial.nets.sampling import plan_swaps
from synthtrial.train import running
from synthtrial.train.keeping import _spread, keep
from tests.pipeline import run
from tests.tiny import copy_study, make_study, tiny_params

TRIALS = {
    "trials": 3,
    "synthetic_timing": ["mixed", "first", "mixed"],
    "synthetic_keep": ["accepted", "hard", "diverse"],
}


def test_an_arm_gets_no_more_trials_than_its_control():
    with pytest.raises(UserError, match="set trials to that"):
        tiny_params({"train": {"synthetic_share": [0.25, 0.5]}})


def test_synthetic_images_first_means_whole_batches_and_then_none():
    swaps = plan_swaps(np.zeros((8, 4), int), np.zeros(5, int), np.array([0.25]), 0, first=True)
    assert (swaps >= 0).sum(1).tolist() == [4, 4, 0, 0, 0, 0, 0, 0]


def test_hard_images_are_the_least_sure_that_are_still_recognised():
    columns = {"confidence": [0.9, 0.2, 0.6, 0.7], "recognised": [1, 0, 1, 1]}
    assert keep(pd.DataFrame({"run": 0, "subclass": 0, "wanted": 2, **columns}), "hard", None, None).index.tolist() == [
        2,
        3,
    ]


def test_diverse_images_leave_out_near_twins():
    assert _spread(np.array([[0.0], [0.1], [5.0], [5.1], [10.0], [10.0]]), 3) == [0, 4, 2]


def test_both_sides_keep_the_trial_with_the_lowest_validation_loss(finished_study, export, tmp_path, monkeypatch):
    study = copy_study(finished_study, tmp_path / "study")
    make_study(study, {"data": {"source": str(export)}, "train": TRIALS | {"augment": "with"}})
    tried, fit_all = {}, running.fit_all

    def recording(title, trainings):
        fitted = fit_all(title, trainings)
        for training, one in zip(trainings, fitted, strict=True):
            loss = pd.read_parquet(one.curves).query("series == 'validation loss'")["value"].min()
            tried.setdefault(training.name, []).append((training.seed, loss))
        return fitted

    monkeypatch.setattr(running, "fit_all", recording)
    run(study, "train_real", "train")
    for folder, arm in (("real", "real+aug"), ("synthetic/dcgan", "real+dcgan+aug")):
        seeds, losses = zip(*tried[f"{arm}, tuned, run 0"], strict=True)
        assert seeds == tuple(seed for seed, _ in tried["real+aug, tuned, run 0"])
        assert len(set(seeds)) == len(set(losses)) == 3
        curves = pd.read_parquet(study / f"data/train/{folder}/curves.parquet").query("run == 0")
        assert set(curves["trial"]) == {np.argmin(losses)}
