"""Weights that are rounded and laid out for the CPU's bfloat16 kernels once, and not again for every batch.

The kernels are those that autocast reaches, so the answers are the same. Folding batch norm into the
convolutions would gain 4% more, but rounds differently, and moves some probabilities by 0.06.
"""

import torch
from torch import Tensor, nn

from synthtrial.compute import hardware

_ROWS = 1024
"""The rows that a linear layer's layout is chosen for. Any number works."""


def pack(network: nn.Module) -> None:
    """Its weights must not change afterwards. For gradients, and outside autocast, it runs as before."""
    if hardware.device().type != "cpu" or not hardware.has_bf16():
        return
    for layer in filter(is_plain, network.modules()):
        layer.forward = _Packed(layer)  # type: ignore[arg-type]


def is_plain(layer: nn.Module) -> bool:
    """Whether it is torch's own linear layer or convolution. Subclasses pad or standardise in ways of their own."""
    if type(layer) is nn.Conv2d:
        return layer.padding_mode == "zeros" and not isinstance(layer.padding, str)
    return type(layer) is nn.Linear


class _Packed:
    def __init__(self, layer: nn.Conv2d | nn.Linear) -> None:
        self.layer = layer
        self.bias = None if layer.bias is None else layer.bias.detach().bfloat16()
        self.weight: Tensor | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        layer, kernels = self.layer, torch.ops.mkldnn
        if inputs.requires_grad or not torch.is_autocast_enabled("cpu"):
            return type(layer).forward(layer, inputs)  # type: ignore[arg-type]
        if isinstance(layer, nn.Linear):
            if self.weight is None:
                self.weight = kernels._reorder_linear_weight(layer.weight.bfloat16(), _ROWS)
            return kernels._linear_pointwise(inputs.bfloat16(), self.weight, self.bias, "none", [], "")
        geometry = layer.padding, layer.stride, layer.dilation, layer.groups
        if self.weight is None:
            self.weight = kernels._reorder_convolution_weight(layer.weight.bfloat16(), *geometry, inputs.shape)
        return kernels._convolution_pointwise(inputs.bfloat16(), self.weight, self.bias, *geometry, "none", [], "")
