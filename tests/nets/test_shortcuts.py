import copy

import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from synthtrial.compute import hardware
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.shortcuts import take_shortcuts


def passes(network, images):
    """The outputs, the inputs' gradient and every trained weight's; and the operations that they took."""
    images = images.clone().requires_grad_()
    with FlopCounterMode(display=False) as counter:
        outputs = network(images)
        (outputs * torch.arange(outputs.numel()).cos().view(outputs.shape)).sum().backward()
    trained = [weights.grad for weights in network.parameters() if weights.requires_grad]
    return [outputs, images.grad, *trained], counter.get_flop_counts()["Global"]


def compared(network, images):
    quick = copy.deepcopy(network)
    take_shortcuts(quick)
    (expected, before), (found, after) = passes(network, images), passes(quick, images)
    torch.testing.assert_close(found, expected)
    return before, after


@pytest.mark.parametrize(
    ("kernel", "stride", "padding"), [(3, 1, 1), (3, 2, 1), (1, 1, 0), (1, 2, 0), ((1, 3), 1, (0, 1)), (2, (2, 1), 0)]
)
def test_a_convolution_of_small_maps_is_the_same_as_a_matrix_product(kernel, stride, padding, monkeypatch):
    monkeypatch.setattr(hardware, "device", lambda: torch.device("cpu"))
    torch.manual_seed(0)
    layer = nn.Conv2d(6, 32, kernel, stride, padding).double()
    _, operations = compared(layer, torch.randn(2, 6, 5, 4).double())
    assert torch.ops.aten.convolution not in operations


@pytest.mark.parametrize("odd", [{"groups": 2}, {"dilation": 2}, {"padding": 1, "padding_mode": "reflect"}])
def test_other_convolutions_are_left_alone(odd):
    before, after = compared(nn.Conv2d(6, 32, 3, **odd), torch.randn(2, 6, 5, 5))
    assert before == after


@pytest.mark.parametrize("pooling", ["token", "avg"])
def test_a_transformer_skips_only_tokens_that_nothing_reads(pooling):
    torch.manual_seed(0)
    backbone = Backbone("random:vit_tiny_patch16_224", 48).double()
    backbone.body.blocks, backbone.body.global_pool = backbone.body.blocks[:2], pooling
    backbone.body.patch_embed.requires_grad_(False)
    before, after = (sum(counts.values()) for counts in compared(backbone, torch.rand(2, 3, 48, 48).double()))
    assert after < 0.8 * before if pooling == "token" else after == before
