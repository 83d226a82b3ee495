import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pydicom.data import get_testdata_file
from typer.testing import CliRunner

from synthtrial.cli.app import app
from synthtrial.model.inputs import listed
from synthtrial.model.params import ShipParams
from tests.model.stored import FILES, FROZEN, edited


@pytest.fixture(autouse=True)
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(FROZEN / "images", tmp_path / "images")


def predict(*more, model=FROZEN / "format2"):
    return CliRunner().invoke(app, ["predict", str(model), "images", "--out", "p.csv", *more])


def said(result):
    return " ".join(result.output.split())


def test_it_takes_folders_and_dicom_and_writes_inert_text(finished_study):
    assert predict(get_testdata_file("CT_small.dcm"), model=finished_study / "models/best").exit_code == 0
    table = pd.read_csv("p.csv")
    assert [name[:2] if name.startswith("p_") else name for name in table] == (
        ["path", "label", "p_", "p_", "member", "unusual", "unusual_score", "note"]
    )
    assert len(table) == 13
    assert table.filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert not table["label"].str.startswith("=").any()


def test_an_unreadable_file_is_named_and_costs_no_other_answer(images, tmp_path):
    assert predict().exit_code == 0
    whole = pd.read_csv("p.csv")
    (images / "03-cut.png").write_bytes(FILES[0].read_bytes()[:500])
    result = predict("--explain", "maps")
    assert result.exit_code == 1
    assert "03-cut.png: Cannot be read" in said(result)
    table = pd.read_csv("p.csv")
    assert table.loc[table["label"].isna(), "path"].tolist() == ["images/03-cut.png"]
    kept = table.dropna(subset="label")
    assert kept["p_large_cup"].tolist() == whole["p_large_cup"].tolist()
    assert kept["heat_map"].tolist() == [f"maps/{file.name}" for file in FILES]
    assert {Image.open(file).size for file in (tmp_path / "maps").iterdir()} == {(512, 256)}


def test_images_unlike_the_training_data_are_flagged(images):
    noise = np.random.default_rng(0).integers(0, 256, (48, 48, 3), np.uint8)
    Image.fromarray(noise).save(images / "x-noise.png")
    Image.fromarray(255 - np.asarray(Image.open(FILES[0]))).save(images / "x-inverted.png")
    assert "Unlike the training images" in said(predict())
    flags = pd.read_csv("p.csv")["unusual"]
    assert flags[-2:].all()
    assert flags[:-2].sum() <= 1


def test_a_sensitivity_moves_the_labels_and_not_the_probabilities():
    predict()
    before = pd.read_csv("p.csv")
    result = predict("--sensitivity", "0.1", "--positive", "large_cup")
    threshold = float(said(result).partition("is above ")[2].split()[0].rstrip("."))
    after = pd.read_csv("p.csv")
    assert after["p_large_cup"].equals(before["p_large_cup"])
    assert (after["label"] == "large_cup").equals(after["p_large_cup"] > threshold)
    assert not after["label"].equals(before["label"])
    assert "Too few positives" in said(predict("--sensitivity", "0.95"))


def test_format_1_says_what_it_lacks():
    result = predict(model=FROZEN / "format1")
    assert (result.exit_code, pd.read_csv("p.csv")["unusual"].isna().all()) == (0, True)
    assert "has format 1, which holds no statistics" in said(result)
    assert "holds no validation answers" in said(predict("--sensitivity", "0.9", model=FROZEN / "format1"))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--sensitivity", "95"], "between 0 and 1"),
        (["--sensitivity", "0.9", "--positive", "large"], "did you mean 'large_cup'"),
        (["--positive", "large_cup"], "only used with a sensitivity"),
        (["--explain", "images/maps"], "is inside images"),
        (["--explain", "."], "is not empty"),
        (["--out", "images/00.png/p.csv"], "cannot be written"),
        (["gone.png"], "no file or folder gone.png"),
    ],
)
def test_bad_options_stop_it_before_anything_is_written(tmp_path, more, message):
    result = predict(*more)
    assert (result.exit_code, message in said(result)) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["images"]


def test_it_overwrites_only_its_own_table():
    assert [predict(*more).exit_code for more in (["--explain", "maps"], [])] == [0, 0]
    annotated = pd.read_csv("p.csv").assign(truth="large_cup").to_csv(index=False).encode()
    for theirs in (b"path,label\n00.png,ill\n", "path,label\n".encode("utf-16"), annotated):
        Path("p.csv").write_bytes(theirs)
        result = predict()
        assert (result.exit_code, Path("p.csv").read_bytes()) == (1, theirs)
        assert "is not a table as `predict` writes it" in said(result)


def test_masks_are_passed_over_and_counted(images):
    for number, file in enumerate(FILES):
        mask = np.zeros((48, 48), np.uint8)
        mask[10 : 20 + number, 10:30] = 255
        Image.fromarray(mask).save(images / f"{file.stem}_mask.png")
    assert "Passed over 12 of the files" in said(predict())
    assert pd.read_csv("p.csv")["path"].tolist() == [f"images/{file.name}" for file in FILES]
    assert listed(sorted(images.iterdir())) == [images / file.name for file in FILES]


def test_a_threshold_that_is_kept_as_told_gives_the_same_labels(tmp_path):
    told = said(predict("--sensitivity", "0.1", "--positive", "large_cup"))
    assert "the sensitivity for 'large_cup' is" in told
    threshold, positive = re.search(r"ship.threshold to (\S+) and ship.positive to '(\w+)'", told).groups()
    expected = pd.read_csv("p.csv")["label"]
    ship = ShipParams(threshold=threshold, positive=positive).model_dump()
    predict(model=edited("format2", tmp_path / "model", lambda saved: saved.update(ship)))
    assert pd.read_csv("p.csv")["label"].equals(expected)


def test_without_a_positive_class_it_labels_and_asks_before_a_sensitivity(tmp_path):
    model = edited("format2", tmp_path / "model", lambda saved: saved.update(positive=None, threshold=None))
    assert predict(model=model).exit_code == 0
    table = pd.read_csv("p.csv")
    assert ("p_" + table["label"]).equals(table.filter(like="p_").idxmax(axis=1))
    assert "with --positive: large_cup, small_cup" in said(predict("--sensitivity", "0.9", model=model))
