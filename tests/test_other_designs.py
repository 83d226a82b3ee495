"""Designs other than the given test set, through every stage."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from tests.pipeline import ROOT, run
from tests.tiny import NET, copy_study, make_study, write_export


def test_sites_held_out_with_an_external_set_two_models_and_two_generators(tmp_path):
    source = write_export(tmp_path / "export", given=False)
    external = write_export(tmp_path / "elsewhere", patients=10, given=False, seed=9)
    changes = {
        "data": {"source": str(source), "external": str(external)},
        "split": {"hold_out": "site"},
        "gen": {"generators": {"vae": {"method": "vae", "size": 16, "width": 8, "steps": 2, "count": "even"}}},
        "train": {"augment": "with", "models": {"second": {"backbone": NET, "frozen": True}}},
    }
    study = run(make_study(tmp_path / "study", changes))
    verdict = json.loads((study / "data/stats/verdict.json").read_text())
    assert (verdict["design"], verdict["cases"], verdict["external"]["cases"]) == ("folds", 60, 20)
    pairs = {(one["method"], one["control"]) for one in verdict["comparisons"]}
    assert {("real+vae+aug@second", "real+aug@second"), ("real+vae+aug", "real+dcgan+aug")} < pairs

    table = pd.read_parquet(study / "data/select/predictions.parquet").set_index("method").iloc[:, -1]
    alone = [table[f"real+vae+aug@{model}"].to_numpy() for model in ("tuned", "second")]
    assert table["real+vae+aug"].to_numpy() == pytest.approx(sum(alone) / 2)


def test_jobs_with_several_threads_run_in_fresh_processes(finished_study, tmp_path):
    study = copy_study(finished_study, tmp_path / "study")
    environment = os.environ | {"SYNTHTRIAL_THREADS": "2", "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    subprocess.run([sys.executable, "-m", "stages.train_pool"], cwd=study, env=environment, check=True)
    ours, usual = (
        pd.read_parquet(one / "data/train/pool/probabilities.parquet")["0"] for one in (study, finished_study)
    )
    assert ours.to_numpy() == pytest.approx(usual.to_numpy(), abs=0.05)
