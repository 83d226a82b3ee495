"""The game that every GAN here plays, and what makes it work on few images."""

import copy
from collections.abc import Iterator
from typing import Annotated, Literal

import torch
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from synthtrial.compute import hardware
from synthtrial.gen.base import Checkpointed, Generator, Sample, SeedSet, chunks
from synthtrial.nets.loop import Objective, Phase, place


def _power_of_two(side: int) -> int:
    if side < 16 or side & (side - 1):
        raise ValueError(f"{side} is not one of 16, 32, 64, 128, 256, ...")
    return side


Side = Annotated[int, AfterValidator(_power_of_two)]


class GanOptions(Checkpointed):
    recipe: Literal["few_images", "paper"] = Field(
        "few_images", description="paper, or few_images: adds augmentation, spectral norm and weight averaging"
    )
    size: Side = Field(64, description="side that it draws, a power of two; images are then resized to crop.size")
    width: int = Field(128, ge=8, description="channels of the widest layer")
    latent: PositiveInt = Field(100, description="size of the noise vector")
    steps: PositiveInt = Field(800, description="steps of each of the two networks")
    batch: int = Field(16, ge=2, description="real images a step")
    lr: PositiveFloat = Field(1e-3, description="the generator's learning rate")
    discriminator_lr: PositiveFloat = Field(1e-3, description="the discriminator's learning rate")

    @property
    def few_images(self) -> bool:
        return self.recipe == "few_images"


class Gan(Generator):
    """Both networks take labels and work on images from -1 to 1. The loss is the non-saturating one."""

    options: GanOptions
    network: nn.Module

    def discriminator(self) -> nn.Module:
        raise NotImplementedError

    def phases(self, seeds: SeedSet) -> Iterator[Phase]:
        options, judge = self.options, self.discriminator()
        place(judge)
        # With few images, `network` is a running average of the generator that plays.
        player = (copy.deepcopy(self.network) if options.few_images else self.network).train()
        if options.few_images:
            for layer in [layer for layer in judge.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]:
                spectral_norm(layer)
        disturb = differentiable_augmentation if options.few_images else (lambda images: images)
        drawn: list[Tensor] = []

        def judge_loss(step: int) -> Tensor:
            real, labels = seeds.batch(options.batch, options.size)
            drawn[:] = player(self._noise(options.batch), labels), labels  # drawn once, for both turns
            scores = judge(disturb(torch.cat([2 * real - 1, drawn[0].detach()])), labels.repeat(2))
            on_real, on_drawn = scores.float().chunk(2)
            return F.softplus(-on_real).mean() + F.softplus(on_drawn).mean()

        def player_loss(step: int) -> Tensor:
            return F.softplus(-judge(disturb(drawn[0].float()), drawn[1]).float()).mean()

        pairs = [
            (mean, now)
            for mean, now in zip(self.network.state_dict().values(), player.state_dict().values(), strict=True)
            if mean.is_floating_point()
        ]

        def average(step: int) -> None:
            if options.few_images:  # the memory grows with training: about the last twentieth of it
                torch._foreach_lerp_([mean for mean, _ in pairs], [now for _, now in pairs], 20 / (step + 20))

        betas = (0.5, 0.99 if options.few_images else 0.999)
        turns = [
            Objective("discriminator loss", judge_loss, [*judge.parameters()], options.discriminator_lr, betas),
            Objective("generator loss", player_loss, [*player.parameters()], options.lr, betas),
        ]
        yield Phase(options.steps, turns, after_step=average)

    def sample(self, seeds: SeedSet, label: int, count: int) -> Iterator[Sample]:
        labels = torch.full((count,), label, device=hardware.device())
        for part in chunks(count):
            yield Sample((self.network(self._noise(len(labels[part])), labels[part]).float() + 1) / 2)

    def _noise(self, count: int) -> Tensor:
        return torch.randn(count, self.options.latent, device=hardware.device())


def differentiable_augmentation(images: Tensor) -> Tensor:
    """Brightness, contrast and shifts for real and drawn images alike (Zhao et al. 2020).

    The discriminator can then no longer learn a small seed set by heart.
    """
    count, _, side, _ = images.shape
    brightness, contrast = torch.rand(2, count, 1, 1, 1, device=images.device) - 0.5
    mean = images.mean((1, 2, 3), keepdim=True)
    images = (images - mean) * (1 + 0.5 * contrast) + mean + 0.4 * brightness
    reach = side // 8
    padded = F.pad(images, [reach] * 4).permute(0, 2, 3, 1)
    offsets = torch.randint(2 * reach + 1, (2, count, 1), device=images.device)
    rows, columns = offsets + torch.arange(side, device=images.device)
    which = torch.arange(count, device=images.device)[:, None, None]
    return padded[which, rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)
