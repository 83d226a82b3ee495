"""Cheaper routes to the same outputs and gradients, for a backbone that is being fine-tuned."""

import functools

import torch
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.nets.packing import is_plain, pack


def take_shortcuts(network: nn.Module) -> None:
    """Call it once it is settled which weights stay fixed."""
    for layer in network.modules():
        if type(layer) is VisionTransformer:
            _class_token_only(layer)
        if not (is_plain(layer) and hardware.device().type == "cpu"):
            continue
        if not any(weights.requires_grad for weights in layer.parameters()):
            pack(layer)
        elif isinstance(layer, nn.Conv2d) and (layer.groups, layer.dilation) == (1, (1, 1)):
            layer.forward = functools.partial(_convolve, layer)  # type: ignore[method-assign]


def _class_token_only(body: VisionTransformer) -> None:
    """Nothing reads the last block's other tokens, so three quarters of its work can go."""
    last = body.blocks[-1]
    if body.global_pool == "token" and body.attn_pool is None and type(last) is Block:
        for path in ("attn.proj", "norm2"):
            last.get_submodule(path).register_forward_pre_hook(lambda layer, inputs: inputs[0][:, :1])


def _convolve(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    """As one matrix product, where the maps are so small that the CPU's kernel mostly rearranges weights."""
    (rows, columns), (down, across) = layer.kernel_size, layer.stride
    places = maps[:, 0].numel() // (down * across)
    if places > 4 * layer.out_channels:
        return nn.Conv2d.forward(layer, maps)
    patches = maps.movedim(1, -1)
    if (layer.kernel_size, layer.stride, layer.padding) != ((1, 1), (1, 1), (0, 0)):
        above, beside = map(int, layer.padding)
        padded = F.pad(patches, (0, 0, beside, beside, above, above))
        # Unfolding the maps themselves has a slow gradient.
        pixels = torch.arange(padded.shape[:3].numel()).view(padded.shape[:3])
        pixels = pixels.unfold(1, rows, down).unfold(2, columns, across)
        patches = padded.flatten(0, 2).index_select(0, pixels.flatten()).view(*pixels.shape[:3], -1)
    return F.linear(patches, layer.weight.movedim(1, -1).flatten(1), layer.bias).movedim(-1, 1)
