import json
import shutil

import numpy as np
import pandas as pd
import pytest

from synthtrial.core.errors import UserError
from synthtrial.crop.boxes import WHOLE, cut, dice, holds, largest_region, square_around
from tests.pipeline import run
from tests.tiny import make_study


def region(rows, columns):
    mask = np.zeros((100, 100), bool)
    mask[slice(*rows), slice(*columns)] = True
    return mask


def test_the_square_is_centred_on_the_region_and_stays_inside():
    assert square_around(region((40, 60), (20, 30)), 2) == pytest.approx((0.05, 0.3, 0.45, 0.7))
    assert square_around(region((0, 10), (90, 100)), 2) == pytest.approx((0.8, 0, 1, 0.2))
    assert square_around(region((0, 0), (0, 0)), 2) == WHOLE


def test_specks_go_and_overlap_is_measured():
    disc = region((40, 60), (40, 60))
    assert np.array_equal(largest_region(disc | region((0, 2), (0, 2))), disc)
    assert dice(disc, region((40, 60), (50, 70))) == 0.5
    assert holds((0.4, 0.4, 0.6, 0.6), disc)
    assert not holds((0.42, 0.4, 0.62, 0.6), disc)


def test_a_cut_at_full_size_is_the_pixels_themselves():
    image = np.random.default_rng(0).integers(256, size=(40, 40, 1), dtype=np.uint8)
    assert np.array_equal(cut(image, (0.25, 0.5, 0.75, 1), 20), image[20:, 10:30])


def test_the_segmenter_learns_discs_and_serves_another_study(export, tmp_path):
    crop = {"method": "segment", "segmenter": {"steps": 150, "width": 16, "batch": 8, "lr": 0.01}}
    first = run(make_study(tmp_path / "first", {"data": {"source": str(export)}, "crop": crop}), last="crop")
    summary = json.loads((first / "data/crop/summary.json").read_text())
    assert summary["scored"] == 20
    assert summary["dice"] > 0.8

    shutil.copytree(export / "images", tmp_path / "bare/images")
    pd.read_csv(export / "labels.csv").drop(columns="mask").to_csv(tmp_path / "bare/labels.csv", index=False)
    bare = {"data": {"source": str(tmp_path / "bare")}, "crop": {"method": "segment"}}
    with pytest.raises(UserError, match="no training image has a mask"):
        run(make_study(tmp_path / "second", bare), last="crop")
    reuse = {"crop": {"segmenter": {"weights": str(first / "data/crop/segmenter.safetensors")}}}
    second = run(make_study(tmp_path / "second", bare, reuse), last="crop")
    assert (second / "data/crop/images.npy").read_bytes() == (first / "data/crop/images.npy").read_bytes()
