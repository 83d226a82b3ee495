"""Many runs of one comparison, a pool in the first of them, and going on."""

import json
import shutil
import subprocess

import pandas as pd
import pytest

from synthtrial.compute import jobs
from synthtrial.core import params
from synthtrial.core.errors import UserError
from synthtrial.outputs.select import SelectOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.outputs.stats import StatsOutput
from synthtrial.study import extending
from synthtrial.study.params import Params
from tests.pipeline import run
from tests.tiny import SCARCE, copy_study, make_study


def test_every_image_that_a_run_does_not_learn_from_is_tested(scarce_study):
    roles = SplitOutput(scarce_study).roles.load()
    assert pd.crosstab(roles["run"], roles["role"]).to_dict("list") == {
        "test": [140] * 6,
        "train": [16] * 6,
        "val": [4] * 6,
    }
    assert roles.query("role == 'train'").groupby("run")["image"].agg(frozenset).nunique() == 6


def test_arms_are_scored_in_every_run_and_the_model_in_the_pools(scarce_study):
    runs = StatsOutput(scarce_study).tables["runs"].load().groupby("method")["run"].agg(list)
    assert runs["real+aug"] == runs["real+placebo+aug"] == [*range(6)]
    assert runs["best"] == runs["member:tuned"] == [0]
    assert len(json.loads((scarce_study / "models/best/model.json").read_text())["systems"]) == 1


def test_the_yardstick_is_the_control_against_half_of_its_images(scarce_study):
    stats = StatsOutput(scarce_study)
    (found,) = (each for each in stats.summary.load().comparisons if each.kind == "yardstick")
    scores = stats.tables["runs"].load().groupby("method")["score"].mean()
    assert found.delta == pytest.approx(scores["real+aug"] - scores["real+aug+half_real"])
    assert f"to all, changed the score by {100 * found.delta:+.1f}" in (scarce_study / "report/index.html").read_text()


def test_a_review_sees_the_generators_quality_and_the_cautions(scarce_study):
    found = json.loads((scarce_study / "metrics/report.json").read_text())
    assert (found["generators"]["placebo"]["accepted"], found["generators"]["placebo"]["copies"]) == (1, 1)
    assert f"{found['cautions']} cautions to read" in (scarce_study / "report/index.html").read_text()


def test_going_on_trains_only_the_new_runs_and_spends_less_alpha(scarce_study, tmp_path, monkeypatch):
    study, ran, run_pending = shutil.copytree(scarce_study, tmp_path / "study", symlinks=True), [], jobs._run

    def repro(*_, **__):
        if params.load()["runs"] > 6:
            run(study, last="stat_test")
        return subprocess.CompletedProcess([], 0)

    monkeypatch.chdir(study)
    monkeypatch.setattr(subprocess, "run", repro)
    monkeypatch.setattr(
        jobs, "_run", lambda title, pending: (ran.extend(pending.values()), run_pending(title, pending))
    )
    before = SelectOutput().predictions.load()
    assert StatsOutput().summary.load().headline.level == pytest.approx(0.96)
    extending.extend(most_runs=12)

    after, summary = SelectOutput().predictions.load(), StatsOutput().summary.load()
    assert (summary.runs, summary.headline.level, StatsOutput().looks.load()) == (12, pytest.approx(0.992), 1)
    pd.testing.assert_frame_equal(after[after["run"] < 6], before)
    assert {int(job.name.rpartition(" ")[2]) for job in ran if "run " in job.name} == {*range(6, 12)}


def test_three_folds_stay_three_when_the_runs_double(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    params.PARAMS.write_text("runs: 3\nsplit: {validation: 0.2}\nstats: {extensions: 0}\n")
    extending.double_runs(Params(**params.load()), "folds")
    assert params.load() == {"runs": 6, "split": {"validation": 0.2, "folds": 3}, "stats": {"extensions": 1}}


def test_a_study_that_planned_one_look_is_not_extended(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    params.PARAMS.write_text("runs: 3\n")
    with pytest.raises(UserError, match="one look"):
        extending.extend(100)


def test_a_frozen_network_votes_once(scarce_study, tmp_path):
    study, layers = copy_study(scarce_study, tmp_path / "study"), SCARCE["train"]["models"]["linear"]
    changes = {"train": {"pool": {"layers": layers | {"pooling": "layers"}}}}
    make_study(study, SCARCE, {"data": params.load(study / "params.yaml")["data"]}, changes)
    run(study, "train_pool", "select")
    answers = SelectOutput(study).predictions.load().set_index("method").filter(regex="^p_")
    voters = answers.loc["member:layers"].to_numpy() + answers.loc["member:tuned"].to_numpy()
    assert answers.loc["pool_vote"].to_numpy() == pytest.approx(voters / 2, abs=1e-6)
    assert answers.loc["pool_vote"].shape == (140, 2)
