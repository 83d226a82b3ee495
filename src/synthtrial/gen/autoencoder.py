"""The glaucoma paper's two-level ResNet autoencoder, whose new images decode a real image's perturbed latent.

Level 1 turns each 12 x 12 patch into 48 numbers. Level 2 turns the resulting map, 48 x 8 x 8 for an image of
96 pixels, into 1,024. It works in colour whatever the study does, so one trained on photographs serves any study.
"""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.gen.base import Generator, Options, Sample, SeedSet, chunks
from synthtrial.gen.layers import leaky
from synthtrial.nets.gradients import MeanLoss
from synthtrial.nets.loop import Objective, Phase

PATCH, EMBEDDING, LATENT_CHANNELS = 12, 48, 64
VARIANTS = 3
WEIGHT_DECAY = 5e-7
START_IMAGES = 128


class AutoencoderOptions(Options):
    source: str | None = Field(
        None, description="a folder of any images to learn from, or a saved autoencoder; null is the seed set"
    )
    size: int = Field(96, ge=48, multiple_of=24, description="side that it works at, a multiple of 24 from 48")
    width: int = Field(24, ge=4, description="channels of level 1's first group; the others are 2 and 4 times it")
    steps: PositiveInt = Field(200, description="optimiser steps of each of the two levels")
    batch: int = Field(128, ge=2, description="patches a step at level 1; level 2 takes a sixteenth as many images")
    lr: PositiveFloat = Field(1e-3, description="peak learning rate")
    perturbation: NonNegativeFloat = Field(0.2, description="strength of the change to a latent; 0 only reconstructs")

    @property
    def total_steps(self) -> int:
        return 2 * self.steps

    def for_fitting(self) -> Self:
        return super().for_fitting().model_copy(update={"perturbation": 0.0})


class TwoLevelAutoencoder(Generator):
    options_type = AutoencoderOptions
    options: AutoencoderOptions
    description = "a two-level autoencoder, which perturbed the codes of real images"
    strip = ("Variants of real images", "The first and fifth are real. Each is followed by its three variants.")
    shared = True

    def __init__(self, options: AutoencoderOptions, side: int, channels: int, classes: int) -> None:
        super().__init__(options, side, channels, classes)
        one, two, four = options.width, 2 * options.width, 4 * options.width
        half = one // 2
        self.patches = _Level(
            nn.Sequential(_contract(3, one), _contract(one, two), nn.Conv2d(two, EMBEDDING, 3)),
            nn.Sequential(
                nn.ConvTranspose2d(EMBEDDING, two, 3), _expand(two, one), _expand(one, half), nn.Conv2d(half, 3, 1)
            ),
            (EMBEDDING, 3, PATCH, PATCH),
        )
        self.maps = _Level(
            nn.Sequential(_contract(EMBEDDING, four), nn.Conv2d(four, LATENT_CHANNELS, 1)),
            nn.Sequential(nn.Conv2d(LATENT_CHANNELS, four, 1), _expand(four, two), nn.Conv2d(two, EMBEDDING, 1)),
            (LATENT_CHANNELS, EMBEDDING, 2, 2),
        )

    def phases(self, seeds: SeedSet) -> Iterator[Phase]:
        options = self.options

        def patches(images: int) -> Tensor:
            found = _patches(_centre(seeds.batch(images, options.size)[0]))
            return found[torch.randperm(len(found), device=found.device)]

        @torch.no_grad()
        def maps(images: int) -> Tensor:
            return self._embed(_centre(seeds.batch(images, options.size)[0]))

        images = max(2, options.batch // 16)
        self.patches.start_from(patches(START_IMAGES))
        yield self._phase("level 1 loss", self.patches, lambda: patches(images)[: options.batch])
        self.maps.start_from(maps(START_IMAGES))
        yield self._phase("level 2 loss", self.maps, lambda: maps(images))

    def _phase(self, name: str, level: _Level, batch: Callable[[], Tensor]) -> Phase:
        loss = MeanLoss(lambda step: [batch()], lambda inputs: F.l1_loss(level.decode(level.encode(inputs)), inputs))
        objective = Objective(name, loss, [*level.parameters()], self.options.lr, weight_decay=WEIGHT_DECAY)
        return Phase(self.options.steps, [objective], "one_cycle", modules=[level])

    def sample(self, seeds: SeedSet, label: int, count: int) -> Iterator[Sample]:
        """The three variants of every real image, in a random order, repeated if `count` asks for more."""
        own = seeds.shuffled(label)
        picks = np.resize(torch.randperm(VARIANTS * len(own)).numpy(), count)
        for part in chunks(count):
            parents = own[picks[part] // VARIANTS]
            images = self._vary(seeds.images(parents, self.options.size), picks[part] % VARIANTS)
            yield Sample(images, np.column_stack([parents, np.full(len(parents), -1)]), np.ones(len(parents)))

    def illustrate(self, seeds: SeedSet, label: int) -> Tensor:
        """Two real images, each followed by its three variants."""
        images = seeds.images(np.resize(seeds.shuffled(label), 2), self.options.size).split(1)
        kinds = np.arange(VARIANTS)
        return torch.cat([torch.cat([image, self._vary(image.repeat(VARIANTS, 1, 1, 1), kinds)]) for image in images])

    def _vary(self, images: Tensor, kinds: np.ndarray) -> Tensor:
        """Variant 0 adds noise to every number, 1 shifts each channel, and 2 scales each channel's variation."""
        latent = self.maps.encode(self._embed(_centre(images)))
        variation = latent - latent.mean((2, 3), keepdim=True)
        spread = variation.square().mean((2, 3), keepdim=True).sqrt()
        by_channel = torch.randn_like(spread)
        changes = [spread * torch.randn_like(latent), (spread * by_channel).expand_as(latent), variation * by_channel]
        latent = (
            latent + self.options.perturbation * torch.stack(changes)[torch.as_tensor(kinds), torch.arange(len(images))]
        )
        cells = self.maps.decode(latent).permute(0, 2, 3, 1).reshape(-1, EMBEDDING, 1, 1)
        grid = self.options.size // PATCH
        tiles = self.patches.decode(cells).reshape(-1, grid, grid, 3, PATCH, PATCH)
        colour = (tiles.permute(0, 3, 1, 4, 2, 5).reshape(-1, 3, grid * PATCH, grid * PATCH) / 4 + 0.5).clamp(0, 1)
        return colour if images.shape[1] == 3 else colour.mean(1, keepdim=True)

    def _embed(self, images: Tensor) -> Tensor:
        grid = images.shape[-1] // PATCH
        return self.patches.encode(_patches(images)).reshape(-1, grid, grid, EMBEDDING).permute(0, 3, 1, 2)


class _Level(nn.Module):
    """A ResNet encoder and decoder, each added to a fixed projection on the inputs' principal components.

    The projection is the best linear autoencoder, so a short training refines a usable one and need not find it.
    """

    basis: Tensor

    def __init__(self, encoder: nn.Sequential, decoder: nn.Sequential, shape: tuple[int, int, int, int]) -> None:
        super().__init__()
        self.encoder, self.decoder, self.side = encoder, decoder, shape[-1]
        self.register_buffer("basis", torch.zeros(shape))
        for weights in (*encoder[-1].parameters(), *decoder[-1].parameters()):
            nn.init.zeros_(weights)

    def start_from(self, examples: Tensor) -> None:
        cells = F.pixel_unshuffle(examples, self.side).movedim(1, -1).flatten(0, 2).cpu().double()
        leading = torch.linalg.eigh(cells.T @ cells).eigenvectors.flip(1)[:, : len(self.basis)]
        self.basis.copy_(leading.T.reshape(self.basis.shape))

    def encode(self, inputs: Tensor) -> Tensor:
        return F.conv2d(inputs, self.basis, stride=self.side).float() + self.encoder(inputs)

    def decode(self, latents: Tensor) -> Tensor:
        cells = (latents.movedim(1, -1) @ self.basis.flatten(1)).movedim(-1, 1)
        return F.pixel_shuffle(cells, self.side).float() + self.decoder(latents / self.side)


class _Block(nn.Module):
    def __init__(self, first: nn.Module, shortcut: nn.Module, channels: int) -> None:
        super().__init__()
        last = nn.Conv2d(channels, channels, 3, padding=1)
        nn.init.zeros_(last.weight)  # a block starts as its shortcut
        self.branch, self.shortcut = nn.Sequential(first, leaky(), last), shortcut

    def forward(self, inputs: Tensor) -> Tensor:
        return self.shortcut(inputs) + self.branch(inputs)


def _group(first: nn.Module, shortcut: nn.Module, channels: int) -> nn.Module:
    """Two residual blocks, of which the first changes the resolution."""
    same = _Block(nn.Conv2d(channels, channels, 3, padding=1), nn.Identity(), channels)
    return nn.Sequential(_Block(first, shortcut, channels), same)


def _contract(inputs: int, outputs: int) -> nn.Module:
    return _group(nn.Conv2d(inputs, outputs, 3, 2, 1), nn.Conv2d(inputs, outputs, 2, 2), outputs)


def _expand(inputs: int, outputs: int) -> nn.Module:
    return _group(nn.ConvTranspose2d(inputs, outputs, 4, 2, 1), nn.ConvTranspose2d(inputs, outputs, 2, 2), outputs)


def _centre(images: Tensor) -> Tensor:
    return (4 * images - 2).expand(-1, 3, -1, -1)


def _patches(images: Tensor) -> Tensor:
    tiles = images.unfold(2, PATCH, PATCH).unfold(3, PATCH, PATCH)
    return tiles.permute(0, 2, 3, 1, 4, 5).reshape(-1, 3, PATCH, PATCH).contiguous(memory_format=torch.channels_last)
