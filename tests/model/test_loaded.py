import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from synthtrial.cli.app import app
from synthtrial.core.errors import UserError
from synthtrial.model.loaded import Model
from synthtrial.select.choosing import Reserve
from tests.pipeline import run
from tests.tiny import copy_study


def pipelines_own(study):
    """The files of the test images, and the mean over the runs of the best system's probabilities."""
    best = pd.read_parquet(study / "data/select/predictions.parquet").query("method == 'best'")
    expected = best.filter(like="p_").groupby(best["image"]).mean()
    return pd.read_parquet(study / "data/fetch/manifest.parquet")["origin"][expected.index], expected


@pytest.mark.parametrize("system", ["pool_vote", "sas:dcgan:decision_tree:conf"])
def test_the_saved_model_alone_gives_the_pipelines_predictions(finished_study, export, tmp_path, monkeypatch, system):
    def chosen(self, default, rivals):
        return default if system == "pool_vote" else next(one for one in rivals if one.name.startswith("sas"))

    monkeypatch.setattr(Reserve, "best", chosen)
    monkeypatch.setattr(Reserve, "highest", lambda self, systems: systems[-1])
    study = run(copy_study(finished_study, tmp_path / "study"), "select", "ship")
    origins, expected = pipelines_own(study)
    model = shutil.copytree(study / "models/best", tmp_path / "model")
    shutil.rmtree(study)
    assert {one.name for one in Model(model).manifest.systems} == {system}
    found = Model(model).predict([export / origin for origin in origins])
    assert np.allclose(found[expected.columns], expected, atol=1e-3)
    assert {file.suffix for file in model.iterdir()} == {".json", ".md", ".safetensors"}


def test_the_command_takes_folders_and_writes_inert_text(finished_study, export, tmp_path):
    arguments = [
        "predict",
        str(finished_study / "models/best"),
        str(export / "images"),
        "--out",
        str(tmp_path / "p.csv"),
    ]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    table = pd.read_csv(tmp_path / "p.csv")
    assert list(table.columns[:2]) == ["path", "label"]
    assert len(table) == 60
    assert table.filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert not table["label"].str.startswith("=").any()


@pytest.mark.parametrize(
    ("change", "said"), [({"format": 2}, "has format 2"), ({"segmenter": "../other.safetensors"}, "is damaged")]
)
def test_a_model_from_a_later_release_or_with_outside_files_is_refused(finished_study, tmp_path, change, said):
    saved = json.loads((finished_study / "models/best/model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(saved | change))
    with pytest.raises(UserError, match=said):
        Model(tmp_path)
