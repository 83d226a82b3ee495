import numpy as np
import pytest
import torch

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.errors import UserError
from synthtrial.nets import fitting
from synthtrial.nets.activations import Activations
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.fitting import Examples, TrainingData, fit_classifier
from synthtrial.nets.params import Augmentation, Recipe
from synthtrial.train.params import TrainParams
from tests.tiny import NET

PIXELS = np.random.default_rng(0).integers(256, size=(8, 32, 32, 3), dtype=np.uint8)


def stored(folder):
    np.save(folder / "images.npy", PIXELS)
    return Rows.whole(folder / "images.npy")


def answers(folder, *, cached, steps=8, name="random:test_vit", freeze=0.7):
    """Of a saved network, whose random weights count as pretrained."""
    torch.manual_seed(0)
    backbone, both = Backbone(name, 32), Examples([stored(folder)], np.arange(8) % 2)
    backbone.pretrained = True
    recipe = Recipe(steps=steps, batch=4, checks=1, freeze=freeze, lr=3e-3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting.Backbone, "of", lambda *_: backbone)
        fit_classifier(folder, None, recipe, TrainingData(both, both, [0, 1], augmented=False), cached)
    return Classifier.load(folder / "weights.safetensors")[0].probabilities(PIXELS)


def test_the_saved_network_is_the_one_that_training_without_the_cache_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "autocast", lambda: torch.autocast("cpu", enabled=False))
    plain = answers(tmp_path, cached=False)
    assert np.abs(plain - 0.5).max() > 0.02
    assert answers(tmp_path, cached=True) == pytest.approx(plain, abs=1e-3)


def test_an_image_takes_its_views_in_turn_and_each_is_stored_once(tmp_path):
    backbone, plan = Backbone("random:test_vit", 32), np.tile([3, 5], (7, 1))
    backbone.requires_grad_(False).body.blocks[-1].requires_grad_(True)
    recipe = Recipe(views=2, augmentation=Augmentation(mirror=True))
    found = Activations(backbone, stored(tmp_path), plan, recipe, augmented=True)
    assert len(found.stored) == 2 * 3
    assert [torch.equal(found.batch(0), found.batch(step)) for step in range(1, 5)] == [False, False, True, False]
    whole = backbone(hardware.to_device(PIXELS[[3, 5]]))
    torch.testing.assert_close(found.features(found.batch(0)), whole, atol=0.05, rtol=0)


@pytest.mark.parametrize(("wrong", "said"), [({"name": NET}, "plain transformers"), ({"freeze": 0.0}, "Raise freeze")])
def test_a_network_with_no_fixed_block_is_refused(tmp_path, wrong, said):
    with pytest.raises(UserError, match=said):
        answers(tmp_path, cached=True, **wrong)


def test_arms_may_not_use_it():
    with pytest.raises(ValueError, match="more stored views than its control"):
        TrainParams(models={"last": {"cached": True}})
