"""What the `few_images` recipe adds to a GAN, so that a minute's training on 50 images gives recognisable ones."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from synthtrial.gen.base import SeedSet
from synthtrial.gen.layers import downward

COMPONENTS = 12
IMAGES_A_COMPONENT = 4
"""With more components than this allows, the sketch alone could rebuild a seed image."""
SKETCHED = 256
SPREADS = 16


class OnSketch(nn.Module):
    """A generator that adds its output to a sketch: the class's mean image and its first principal components.

    The first noise values set the components, so layout, colour and their variety are there from the first step,
    and training is spent on detail.
    """

    means: Tensor
    components: Tensor
    spread: Tensor

    def __init__(self, network: nn.Module, side: int, channels: int, classes: int) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("means", torch.zeros(classes, side * side * channels))
        self.register_buffer("components", torch.zeros(classes, COMPONENTS, side * side * channels))
        self.register_buffer("spread", torch.ones(()))
        last = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)][-1]
        with torch.no_grad():  # small, and equal for the four pixels of a shuffle, so that it starts without a grid
            last.weight.copy_(0.1 * last.weight[::4].repeat_interleave(4, dim=0))
            nn.init.zeros_(last.get_parameter("bias"))

    def sketch(self, seeds: SeedSet, side: int) -> None:
        spreads = []
        for label in np.unique(seeds.labels):
            pixels = 2 * seeds.images(seeds.shuffled(label)[:SKETCHED], side).permute(0, 2, 3, 1).flatten(1) - 1
            self.means[label], self.components[label] = pixels.mean(0), principal(pixels)
            spreads.append((pixels - self.means[label]).std())
        self.spread.copy_(torch.stack(spreads).mean().clamp(min=0.02))

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        detail = self.network(noise, labels).float()
        chosen = F.one_hot(labels, len(self.means))[..., None] * noise[:, None, :COMPONENTS]
        sketch = self.means[labels] + chosen.flatten(1) @ self.components.flatten(0, 1)
        count, channels, side, _ = detail.shape
        return sketch.view(count, side, side, channels).permute(0, 3, 1, 2) + 2 * self.spread * detail


class FewImageDiscriminator(nn.Module):
    """Sees standardised and randomly shifted images (Zhao et al. 2020), so that it cannot learn the seed set by heart.

    It has spectral norm (Miyato et al. 2018), a score for each label beside the common one (Miyato and Koyama 2018),
    and the spread of its features over the batch (Karras et al. 2018), which exposes a collapsed generator.
    """

    mean: Tensor

    def __init__(self, examples: Tensor, width: int, classes: int, batch: int) -> None:
        super().__init__()
        self.batch = batch
        self.register_buffer("mean", examples.mean((0, 2, 3), keepdim=True))
        self.spread = max(float((examples - self.mean).std()), 0.02)
        self.body = downward(examples.shape[1], width, examples.shape[-1])
        self.scores = nn.Linear(16 * width + SPREADS, classes + 1)
        for layer in [layer for layer in self.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]:
            spectral_norm(layer)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        features = self.body(_shift((images - self.mean) / self.spread)).float()
        by_batch = features.view(-1, self.batch, SPREADS, features.shape[1] // SPREADS)
        variance = (by_batch - by_batch.mean(1, keepdim=True)).square().sum(1) / (self.batch - 1)  # `var` is slower
        spreads = (variance + 1e-6).sqrt().mean(-1).repeat_interleave(self.batch, dim=0)
        scores = self.scores(torch.cat([features, spreads], 1))
        return scores[:, 0] + (scores[:, 1:] * F.one_hot(labels, scores.shape[1] - 1)).sum(1)


def principal(pixels: Tensor) -> Tensor:
    """The rows' first components, each scaled by its standard deviation. Zeros stand for those not allowed."""
    centred, count = pixels - pixels.mean(0), min(COMPONENTS, len(pixels) // IMAGES_A_COMPONENT)
    mixes = torch.linalg.eigh((centred @ centred.T).cpu()).eigenvectors.flip(1)[:, :count]  # the Gram matrix is small
    return F.pad(mixes.T.to(centred) @ centred / len(pixels) ** 0.5, (0, 0, 0, COMPONENTS - count))


def averaging(kept: nn.Module, trained: nn.Module) -> Callable[[int], None]:
    """What makes `kept` a running average of `trained`, over about the last twentieth of the steps so far."""
    averaged, current = (
        [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
        for network in (kept, trained)
    )

    def update(step: int) -> None:
        for average, weights in zip(averaged, current, strict=True):
            average.lerp_(weights, 20 / (step + 20))

    return update


def _shift(images: Tensor) -> Tensor:
    """Each image by up to an eighth of its side, in a way that gradients pass through."""
    count, _, side, _ = images.shape
    reach = side // 8
    padded = F.pad(images, [reach] * 4).permute(0, 2, 3, 1)
    offsets = torch.randint(2 * reach + 1, (count, 2)).tolist()
    shifted = [image[top : top + side, left : left + side] for image, (top, left) in zip(padded, offsets, strict=True)]
    return torch.stack(shifted).permute(0, 3, 1, 2)
