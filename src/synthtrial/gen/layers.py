"""Stacks of strided convolutions between a square image and a 4 x 4 map, shared by the GANs and the VAE."""

import itertools
import math
from collections.abc import Callable

from torch import nn

NARROWEST = 16


def widths(widest: int, start: int, side: int) -> list[int]:
    """Channels at each resolution from `start` to `side`, halving as the side doubles."""
    return [max(widest >> level, min(widest, NARROWEST)) for level in range(int(math.log2(side // start)) + 1)]


def leaky() -> nn.Module:
    return nn.LeakyReLU(0.2, inplace=True)


def upward(inputs: int, widest: int, side: int, channels: int, activation: Callable[[], nn.Module]) -> nn.Sequential:
    """From a vector to an image, with batch norm (Radford et al. 2016)."""
    sizes = widths(widest, 4, side // 2)
    layers = [nn.Linear(inputs, widest * 16, bias=False), nn.Unflatten(1, (widest, 4, 4))]
    layers += [nn.BatchNorm2d(widest), activation()]
    for wide, narrow in itertools.pairwise(sizes):
        layers += [nn.ConvTranspose2d(wide, narrow, 4, 2, 1, bias=False), nn.BatchNorm2d(narrow), activation()]
    # The last doubling as a convolution and a pixel shuffle: a transposed one to 1 or 3 channels is slow on CPUs.
    return nn.Sequential(*layers, nn.Conv2d(sizes[-1], 4 * channels, 3, padding=1), nn.PixelShuffle(2))


def downward(channels: int, widest: int, side: int, *, batch_norm: bool = False) -> nn.Sequential:
    """From an image to 16 times `widest` features."""
    layers: list[nn.Module] = []
    for narrow, wide in itertools.pairwise([channels, *reversed(widths(widest, 4, side // 2))]):
        layers += [
            nn.Conv2d(narrow, wide, 4, 2, 1),
            *([nn.BatchNorm2d(wide)] if batch_norm and layers else []),
            leaky(),
        ]
    return nn.Sequential(*layers, nn.Flatten())
