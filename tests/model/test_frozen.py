import numpy as np
import pandas as pd
import pytest
from PIL import Image

from synthtrial.compute import hardware
from synthtrial.model.loaded import NO_WINDOW, Model
from tests.model.stored import FILES, FROZEN, edited


@pytest.mark.parametrize("name", ["format1", "format2"])
def test_a_stored_model_opens_and_answers_as_it_did(name, monkeypatch):
    monkeypatch.setattr(hardware, "has_bf16", lambda: False)  # the same arithmetic on every machine
    expected = pd.read_csv(FROZEN / f"{name}.csv")
    found = Model(FROZEN / name).predict([FROZEN / "images" / file for file in expected.pop("path")])
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=2e-3)


@pytest.mark.parametrize("name", ["format1", "format2", "format3"])
def test_a_stored_model_scales_deep_files_as_its_release_did(name, monkeypatch):
    monkeypatch.setattr(hardware, "has_bf16", lambda: False)
    expected = pd.read_csv(FROZEN / "deep.csv").query("model == @name")
    model, files = Model(FROZEN / name), [FROZEN / "deep" / file for file in expected["path"]]
    assert model.crops(files).mean((1, 2, 3)) == pytest.approx(expected["brightness"].to_numpy(), abs=0.05)
    assert model.predict(files)["p_large_cup"].to_numpy() == pytest.approx(expected["p_large_cup"].to_numpy(), abs=2e-3)


def test_an_image_that_the_models_window_does_not_fit_gets_a_note(tmp_path):
    model = Model(edited("format3", tmp_path / "model", lambda saved: saved.update(scaling={"window": "lung"})))
    assert model.predict([FROZEN / "deep/ct.dcm", FILES[0]])["note"].tolist() == ["", NO_WINDOW]


def test_a_model_of_8_bit_images_takes_floats_from_0_to_1_as_those_images(tmp_path):
    model = Model(edited("format3", tmp_path / "model", lambda saved: saved.update(scaling={"eight_bit": True})))
    dim = np.asarray(Image.open(FILES[0])) // 2
    assert np.array_equal(model.crops([dim / 255, dim.astype(int)]), model.crops([dim, dim]))
