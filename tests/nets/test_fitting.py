import numpy as np
import pytest
import torch

from synthtrial.compute.rows import Rows
from synthtrial.nets.augment import augment, warp
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.params import Augmentation, ModelParams, Recipe
from synthtrial.nets.sampling import plan_batches, plan_swaps
from synthtrial.nets.training import Training, fit_all, predict_all
from tests.tiny import NET

LABELS = np.repeat([0, 1], [90, 10])


@pytest.mark.parametrize("frozen", [False, True])
def test_three_grey_classes_are_learned(tmp_path, monkeypatch, frozen):
    monkeypatch.chdir(tmp_path)
    labels = np.arange(90) % 3
    images = np.random.default_rng(0).integers(60, size=(90, 32, 32, 1), dtype=np.uint8)
    images[labels == 1, ::4] += 150
    images[labels == 2, :, ::4] += 150
    np.save("images.npy", images)
    train, val = (
        Examples([Rows(tmp_path / "images.npy", rows)], labels[rows]) for rows in np.split(np.arange(90), [60])
    )
    data = TrainingData(train, val, [0, 1, 2], augmented=False)
    fitted = fit_all("Fit", [Training("one", ModelParams(backbone=NET, frozen=frozen), Recipe(steps=80), data, 0)])
    assert (predict_all("Predict", [(fitted[0], val.views[0])])[0].argmax(1) == val.labels).all()


def test_subclass_probabilities_add_up_to_their_class():
    classifier = Classifier(None, 1, [0, 0, 1, 1])
    classifier.head.bias.data = torch.tensor([0.1, 0.2, 0.3, 0.4]).log().to(classifier.head.bias)
    assert classifier.probabilities(np.zeros((1, 1), np.float32))[0] == pytest.approx([0.3, 0.7])


def test_batches_are_balanced_or_as_in_the_data():
    assert LABELS[plan_batches(LABELS, 10, 20, balanced=True, seed=0)].sum(1).tolist() == [10] * 10
    assert np.bincount(plan_batches(LABELS, 10, 20, balanced=False, seed=0).ravel()).tolist() == [2] * 100


def test_swaps_keep_the_label_and_take_the_asked_share():
    planned, synthetic = np.tile([0, 1, 2], (2000, 1)), np.array([1, 0, 0, 1])
    swaps = plan_swaps(planned, synthetic, np.array([0.25, 1, 1]), seed=0)
    assert (swaps >= 0).mean(0) == pytest.approx([0.25, 1, 0], abs=0.03)
    assert (synthetic[swaps[swaps >= 0]] == planned[swaps >= 0]).all()


def test_augmentation_that_is_switched_off_changes_nothing_and_a_mirror_only_mirrors():
    torch.manual_seed(0)
    images, off = torch.rand(40, 3, 16, 16), Augmentation(rotation=0, zoom=0, mirror=False, intensity=0)
    assert torch.allclose(augment(images, off), images, atol=1e-5)
    mirrored = warp(images, off.model_copy(update={"mirror": True}))
    same, flipped = ((mirrored - other).abs().amax((1, 2, 3)) < 1e-4 for other in (images, images.flip(3)))
    assert (same ^ flipped).all()
    assert 10 < flipped.sum() < 30
