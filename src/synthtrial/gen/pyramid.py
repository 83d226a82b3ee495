"""Early feature maps of a frozen pretrained network, with gradients for the images."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.core.errors import UserError
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.loop import place


class Pyramid(nn.Module):
    """Two levels: a CNN's maps at a quarter and an eighth of the side, or a transformer's a quarter and half way up."""

    def __init__(self, name: str, side: int) -> None:
        super().__init__()
        self.backbone = Backbone(name, side).eval().requires_grad_(False)
        body: Any = self.backbone.body
        if not hasattr(body, "forward_intermediates"):
            raise UserError(f"'{name}' does not hand out its feature maps. Name a timm ResNet or vision transformer.")
        self.levels, depth = [1, 2], len(getattr(body, "blocks", ()))
        if depth and hasattr(body, "patch_embed"):
            self.levels = [depth // 4 - 1, depth // 2 - 1] if depth >= 4 else [0]
            body.patch_embed.proj = _Patches(body.patch_embed.proj)
            for block in body.blocks:  # on a CPU, the fused kernel's gradient costs more than the rest of the block
                block.attn.fused_attn = False
        place(self)
        if hardware.has_bf16():  # once, where autocast would convert the weights at every step
            for layer in self.modules():
                if isinstance(layer, nn.Conv2d | nn.Linear):
                    layer.bfloat16()

    def forward(self, images: Tensor) -> list[Tensor]:
        body: Any = self.backbone.body
        levels = body.forward_intermediates(
            self.backbone.prepare(images), indices=self.levels, stop_early=True, intermediates_only=True
        )
        return [maps.contiguous(memory_format=torch.channels_last) for maps in levels]


class _Patches(nn.Module):
    """A convolution of patches that do not overlap as one matrix product, whose gradient is far cheaper."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.convolution = convolution

    def forward(self, images: Tensor) -> Tensor:
        weight, side = self.convolution.weight.movedim(1, -1), self.convolution.stride[0]
        tiles = images.movedim(1, -1).unflatten(2, (-1, side)).unflatten(1, (-1, side)).transpose(2, 3)
        return F.linear(tiles.flatten(3), weight.flatten(1), self.convolution.bias).movedim(-1, 1)
