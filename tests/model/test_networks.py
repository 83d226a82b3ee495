"""For any backbone: shared layers change no number, and heat maps find what decides."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from synthtrial.compute import hardware
from synthtrial.model.explain import heat_maps
from synthtrial.model.sharing import share_first_layers
from synthtrial.model.systems import Member, features_of
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.fitting import unfreeze
from synthtrial.nets.loop import place


def network(name):
    torch.manual_seed(0)
    place(backbone := Backbone(f"random:{name}", 64))
    return backbone.eval().requires_grad_(False)


@pytest.mark.parametrize("name", ["test_resnet", "test_convnext", "test_vit"])
def test_a_heat_map_lies_on_the_spot_that_decides(name):
    backbone, crops = network(name), np.full((5, 64, 64, 1), 120, np.uint8)
    corners = [(0, 0), (0, 48), (48, 0), (48, 48)]
    for crop, (top, left) in zip(crops, corners, strict=False):
        crop[top : top + 16, left : left + 16] = 255
    features, head = backbone(hardware.to_device(crops)), Classifier(None, backbone.width, [0, 1]).requires_grad_(False)
    direction = features[:4].mean(0) - features[4]
    head.head.weight[1] = direction / direction.square().sum()
    head.head.bias[1] = -head.head.weight[1] @ features[4]
    model = SimpleNamespace(
        systems=[SimpleNamespace(members={"one": Member(backbone, head, (0,))})],
        answer=lambda crops: SimpleNamespace(answering=[np.ones((1, len(crops)), bool)]),
    )
    maps = heat_maps(model, crops[:4], np.ones(4, int))
    assert maps.reshape(4, 2, 32, 2, 32).mean((2, 4)).reshape(4, 4).argmax(1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "test_convnext", "test_vit", "densenetblur121d"])
def test_first_layers_that_training_left_alone_run_once_and_change_no_number(name):
    pair, images = [network(name), network(name)], torch.rand(2, 3, 64, 64)
    for weights in unfreeze(pair[1], 0.3):
        weights.data += 0.01 * torch.randn_like(weights)
    pair[1].eval().requires_grad_(False)

    def answers():
        features = features_of(images)
        with FlopCounterMode(display=False) as counter:
            found = torch.stack([torch.stack(features(backbone, (0, 4))) for backbone in pair])
        return found, counter.get_total_flops()

    expected, apart = answers()
    share_first_layers(pair)
    found, together = answers()
    assert torch.equal(found, expected)
    assert not torch.equal(found[0], found[1])
    assert together < 0.95 * apart
