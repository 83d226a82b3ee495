import numpy as np
import pandas as pd
import pytest

from synthtrial.core.design import Design
from synthtrial.nets.params import ModelParams, Recipe
from synthtrial.verify.params import VerifyParams
from synthtrial.verify.verifier import verify
from tests.tiny import NET


def striped(looks):
    images = np.random.default_rng(0).integers(40, size=(len(looks), 32, 32, 1), dtype=np.uint8)
    images[looks == 0, ::4] += 150
    images[looks == 1, :, ::4] += 150
    return images


@pytest.fixture
def verified_at(tmp_path, monkeypatch):
    """Class 0 gets candidates of which every other looks like class 1. Class 1 gets only wrong ones."""
    monkeypatch.chdir(tmp_path)
    labels = np.arange(60) % 2
    role = np.repeat(["train", "val"], [40, 20])
    roles = pd.DataFrame({"run": 0, "image": range(60), "role": role, "order": 0, "label": labels, "subclass": labels})
    meant = np.repeat([0, 1], 8)
    np.save("real.npy", striped(labels))
    np.save("drawn.npy", striped(np.array([0, 1] * 4 + [0] * 8)))
    candidates = pd.DataFrame({"image": range(16), "run": 0, "subclass": meant, "draw": [*range(8)] * 2, "wanted": 3})

    def at(threshold):
        params = VerifyParams(threshold=threshold, model=ModelParams(backbone=NET), recipe=Recipe(steps=80, checks=1))
        return verify(
            Design(roles, ["a", "b"], [0, 1]), tmp_path / "real.npy", candidates, tmp_path / "drawn.npy", params, 0
        )

    return at


def test_wrong_images_are_rejected_and_redrawing_is_bounded(verified_at):
    verified, acceptance = verified_at(0.8)
    assert verified.query("accepted")["image"].tolist() == [0, 2, 4]
    assert verified.query("unverified")["image"].tolist() == [0, 1, 2, 8, 9, 10]
    columns = ["examined", "accepted", "real_accuracy", "synthetic_accuracy"]
    assert acceptance[columns].to_numpy().tolist() == [[5, 3, 1, 0.5], [8, 0, 1, 0]]


def test_a_threshold_of_zero_accepts_the_first_candidates(verified_at):
    assert verified_at(0)[0].query("accepted")["image"].tolist() == [0, 1, 2, 8, 9, 10]
