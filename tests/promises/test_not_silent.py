"""Promise 5: no image is dropped, no weights are replaced and no parameter is ignored without a word."""

import json
import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from synthtrial.core.errors import UserError
from synthtrial.crop.segmenter import Segmenter
from synthtrial.gen.registry import GENERATORS
from synthtrial.outputs.checks import ChecksOutput
from tests.pipeline import ROOT, run, stages_of
from tests.tiny import make_study


def leaves(tree, prefix=""):
    for key, value in tree.items():
        yield from leaves(value, f"{prefix}{key}.") if isinstance(value, dict) and value else [prefix + key]


def test_every_image_has_a_role_or_is_counted_in_the_report(export, tmp_path):
    source = shutil.copytree(export, tmp_path / "export")
    table = pd.read_csv(source / "labels.csv")
    table.loc[2, "split"] = "test"  # row 3 is this patient's other eye, and stays in train
    table.to_csv(source / "labels.csv", index=False)
    study = run(make_study(tmp_path / "study", {"data": {"source": str(source)}, "split": {"train_cap": 9}}))
    roles = pd.read_parquet(study / "data/split/roles.parquet")
    summary = json.loads((study / "data/split/summary.json").read_text())
    assert (roles.groupby("run").size() + summary["unused"]).tolist() == [len(table)] * 2
    assert min(summary["unused"]) > 1
    assert "across the given split: 1." in (study / "report/index.html").read_text()


def test_an_empty_mask_is_reported_and_the_image_kept_whole(export, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(Segmenter, "find", lambda self, images: images[..., 0] < 0)
    monkeypatch.setenv("SYNTHTRIAL_DEVICE", "cpu")
    study = run(make_study(tmp_path, {"data": {"source": str(export)}, "crop": {"method": "segment"}}), last="crop")
    assert json.loads((study / "data/crop/summary.json").read_text())["empty"] == list(range(60))
    assert pd.read_parquet(study / "data/crop/boxes.parquet")["right"].eq(1).all()
    assert "found nothing in 60 images" in capfd.readouterr().err


def test_unreachable_weights_stop_the_study(finished_study, export, tmp_path):
    study = make_study(
        tmp_path, {"data": {"source": str(export)}, "train": {"models": {"tuned": {"backbone": "resnet10t"}}}}
    )
    shutil.copytree(finished_study / "data", study / "data", ignore=shutil.ignore_patterns("train"))
    offline = {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "none"),
        "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path]),
    }
    command = [sys.executable, "-m", "stages.train_real"]
    done = subprocess.run(command, cwd=study, env=os.environ | offline, capture_output=True, text=True)
    assert done.returncode == 1
    assert "pretrained weights of 'resnet10t' could not be loaded" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (study / "data/train/real").exists()


def test_an_unknown_key_stops_the_study_before_any_work(tmp_path):
    file = make_study(tmp_path) / "params.yaml"
    file.write_text(file.read_text().replace("  seed_size:", "  seed_sise: 5\n  seed_size:"))
    with pytest.raises(UserError, match="gen: unknown key 'seed_sise'; did you mean 'seed_size'"):
        run(tmp_path)
    assert not (tmp_path / "data").exists()


def test_every_parameter_belongs_to_a_stage_that_does_work(finished_study):
    declared = [
        key for stage in stages_of(finished_study) if not stage.name.startswith("check") for key in stage.params
    ]
    keys = list(leaves(ChecksOutput(finished_study).params.load()))
    assert len(keys) > 100
    assert [key for key in keys if not any(f"{key}.".startswith(f"{own}.") for own in declared)] == []


def test_every_parameter_is_used_by_some_code(finished_study):
    source = "".join(file.read_text() for folder in ("src", "stages") for file in (ROOT / folder).rglob("*.py"))
    names = {key.split(".")[-1] for key in leaves(ChecksOutput(finished_study).params.load())}
    names |= {name for kind in GENERATORS.values() for name in kind.options_type.model_fields}
    unread = [name for name in names if not re.search(rf'\.{name}\b|"{name}"', source)]
    assert [name for name in unread if not name.endswith("_column")] == []  # those are read by their role
