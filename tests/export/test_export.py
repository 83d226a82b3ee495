import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from synthtrial.cli.app import app
from synthtrial.export import images as exporting
from synthtrial.model.loaded import Model
from synthtrial.select.choosing import Reserve
from tests.pipeline import run
from tests.tiny import copy_study


@pytest.fixture
def study(full_study, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_study(full_study, tmp_path / "study"))
    return tmp_path / "study"


def export(*arguments):
    return CliRunner().invoke(app, ["export", *arguments])


def test_images_come_in_class_folders_marked_and_listed(study):
    assert export("images", "out", "--count", "31").exit_code == 0
    assert [len(list(folder.iterdir())) for folder in (study / "out").glob("*/")] == [31, 31]
    table = pd.read_csv("out/provenance.csv")
    assert table["label"].value_counts().tolist() == [31, 31]
    assert all("Synthetic image" in Image.open(study / "out" / path).text["Description"] for path in table["path"])
    assert "is not empty" in export("images", "out", "--count", "1").output


@pytest.mark.parametrize("every", [1, 3])
def test_copies_of_real_images_are_left_out(study, monkeypatch, every):
    seen = pd.read_parquet("data/generate/cdcgan/real.parquet").query("run == 0 and seen")["image"].iloc[0]
    real, draw_all = np.load("data/crop/images.npy")[seen], exporting.draw_all

    def copying(*arguments):
        draw_all(*arguments)
        np.load(arguments[-1] / "images.npy", mmap_mode="r+")[::every] = real

    monkeypatch.setattr(exporting, "draw_all", copying)
    result = export("images", "out", "--count", "10")
    written = [np.asarray(Image.open(file)) for file in study.glob("out/*/*.png")]
    assert (result.exit_code, len(written)) == ((1, 0) if every == 1 else (0, 20))
    assert not any(np.array_equal(image, real) for image in written)


def test_onnx_runtime_agrees_with_the_saved_model(study, monkeypatch):
    monkeypatch.setattr(Reserve, "best", lambda self, default, rivals: default)
    run(study, "select", "ship")
    assert export("onnx", "models/best", "model.onnx").exit_code == 0
    session, model = onnxruntime.InferenceSession("model.onnx"), Model("models/best")
    crops = np.load("data/crop/images.npy")[::9]
    expected = model.by_run(crops).mean(0)
    found = session.run(None, {"images": crops.transpose(0, 3, 1, 2).astype(np.float32) / 255})[0]
    assert np.ptp(expected[:, 0]) > 0.002
    assert np.corrcoef(found[:, 0], expected[:, 0])[0, 1] > 0.9
    assert found == pytest.approx(expected, abs=0.02)  # float32 against bfloat16
    assert json.loads(session.get_modelmeta().custom_metadata_map["synthtrial"])["classes"] == model.classes
