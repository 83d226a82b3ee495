"""Early feature maps of a frozen pretrained network, with gradients for the images."""

from typing import Any

import torch
from torch import Tensor, nn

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
