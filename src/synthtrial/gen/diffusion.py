"""One conditional diffusion model (Ho et al. 2020), which draws from noise or varies real images (Meng et al. 2022)."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.gen.adversarial import Side
from synthtrial.gen.base import Checkpointed, Generator, Rule, Sample, SeedSet, chunks
from synthtrial.gen.gaussian import Gaussian
from synthtrial.nets.loop import Objective, Phase

LEVELS = 100
SIGMAS = np.geomspace(0.1, 16, LEVELS)
"""The noise of each level, relative to the Gaussian model's. At higher noise, that model alone denoises well."""
SAMPLING_STEPS = 8
PATCH = 2


class DiffusionOptions(Checkpointed):
    choose_by: Rule = Field("last", description=Checkpointed.model_fields["choose_by"].description)
    size: Side = Field(64, description="side that it draws, a power of two; images are then resized to crop.size")
    width: int = Field(16, ge=8, multiple_of=8, description="channels of the finest level; the others have twice that")
    depth: int = Field(3, ge=1, description="levels of the U-Net, each half as fine as the one before")
    steps: PositiveInt = Field(2000, description="optimiser steps, for all classes together")
    batch: int = Field(4, ge=2, description="images a step")
    lr: PositiveFloat = Field(4e-3, description="peak learning rate")
    sampling_steps: int = Field(SAMPLING_STEPS, ge=2, le=LEVELS, description="denoising steps for each image")
    variation: float | None = Field(
        None, gt=0, le=1, description="null draws from noise; a number up to 1 varies real images that strongly"
    )

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.size < PATCH << self.depth:
            raise ValueError(f"a depth of {self.depth} needs a size of {PATCH << self.depth} or more")
        return self

    def for_fitting(self) -> Self:
        return super().for_fitting().model_copy(update={"variation": None, "sampling_steps": SAMPLING_STEPS})


class Diffusion(Generator):
    options_type = DiffusionOptions
    options: DiffusionOptions
    description = "one conditional diffusion model"
    strip = ("Variations of real images", "The first and fifth are real. Each is followed by three variations.")
    shared = True
    sigmas: Tensor

    def __init__(self, options: DiffusionOptions, side: int, channels: int, classes: int) -> None:
        from diffusers import UNet2DModel  # seconds of importing, which no other generator should pay

        super().__init__(options, side, channels, classes)
        self.gaussian = Gaussian(options.size, channels, classes)
        self.register_buffer("sigmas", torch.tensor(SIGMAS).float(), persistent=False)
        self.network: Any = UNet2DModel(
            in_channels=2 * channels * PATCH**2,
            out_channels=(channels + 1) * PATCH**2,
            block_out_channels=(options.width, *[2 * options.width] * (options.depth - 1)),
            down_block_types=("DownBlock2D",) * options.depth,
            up_block_types=("UpBlock2D",) * options.depth,
            mid_block_type=None,
            layers_per_block=1,
            norm_num_groups=4,
            num_class_embeds=classes,
        )
        for weights in self.network.conv_out.parameters():  # type: ignore[attr-defined]
            nn.init.zeros_(weights)
        for layer in self.network.modules():  # type: ignore[attr-defined]
            if isinstance(layer, nn.GroupNorm):  # on a CPU, its bfloat16 kernel takes four times as long
                layer.register_forward_pre_hook(lambda layer, inputs: inputs[0].float())

    @classmethod
    def describe(cls, options: DiffusionOptions) -> str:
        return cls.description + (", which varied real images" if options.variation else "")

    def phases(self, seeds: SeedSet) -> Iterator[Phase]:
        options = self.options
        self.gaussian.fit(seeds)

        def loss(step: int) -> Tensor:
            images, labels = seeds.batch(options.batch, options.size)
            clean = self.gaussian.standardise(images) / self._unit()
            spread = (torch.arange(options.batch) + torch.rand(options.batch)) / options.batch  # stratified levels
            levels = hardware.to_device((spread * LEVELS).long().clamp(max=LEVELS - 1).numpy())
            sigma = self.sigmas[levels].view(-1, 1, 1, 1)
            found = self._denoise(clean + sigma * torch.randn(clean.shape, device=clean.device), levels, labels)
            return ((found - clean) / _error(sigma)).square().mean()

        objective = Objective("denoising loss", loss, [*self.network.parameters()], options.lr, (0.9, 0.99))
        yield Phase(options.steps, [objective], "one_cycle", modules=[self.network])

    def sample(self, seeds: SeedSet, label: int, count: int) -> Iterator[Sample]:
        labels, variation = torch.full((count,), label, device=hardware.device()), self.options.variation
        parents = np.resize(seeds.shuffled(label), count)
        for part in chunks(count):
            if variation is None:
                yield Sample(self._redraw(torch.add(*self.gaussian.draw(labels[part])), 1, labels[part]))
            else:
                own = parents[part]
                start = self.gaussian.standardise(seeds.images(own, self.options.size))
                origin = np.column_stack([own, np.full(len(own), -1)])
                yield Sample(self._redraw(start, variation, labels[part]), origin, np.ones(len(own)))

    def illustrate(self, seeds: SeedSet, label: int) -> Tensor | None:
        """Two real images, each followed by three variations."""
        if self.options.variation is None:
            return None
        real = seeds.images(np.resize(seeds.shuffled(label), 2).repeat(4), self.options.size)
        labels = torch.full((len(real),), label, device=real.device)
        varied = self._redraw(self.gaussian.standardise(real), self.options.variation, labels)
        varied[::4] = real[::4]
        return varied

    def _redraw(self, images: Tensor, share: float, labels: Tensor) -> Tensor:
        """Add the noise of this share of the levels, and take it away again with DPM-Solver++ (Lu et al. 2022)."""
        from diffusers import DPMSolverMultistepScheduler

        kept = 1 / (1 + SIGMAS**2)
        betas = 1 - kept / np.append(1, kept[:-1])
        solver: Any = DPMSolverMultistepScheduler(
            LEVELS, trained_betas=betas, prediction_type="sample", algorithm_type="sde-dpmsolver++"
        )
        levels = np.linspace(share * (LEVELS - 1), 0, self.options.sampling_steps).round().astype(int)
        solver.set_timesteps(timesteps=np.unique(levels)[::-1].tolist())
        noisy = solver.add_noise(images / self._unit(), torch.randn_like(images), solver.timesteps[:1])
        for level in solver.timesteps:
            found = self._denoise(noisy / kept[level] ** 0.5, level.to(labels).expand(len(labels)), labels)
            noisy = solver.step(found, level, noisy).prev_sample
        return self.gaussian.restore(noisy * self._unit())

    def _denoise(self, noisy: Tensor, levels: Tensor, labels: Tensor) -> Tensor:
        """The Gaussian model's estimate, in which the network adds to the noisy part, and scales it here and there."""
        sigma, unit = self.sigmas[levels].view(-1, 1, 1, 1), self._unit()
        sketch, rest = self.gaussian.denoise(noisy * unit, sigma.flatten() * unit, labels)
        inputs = F.pixel_unshuffle(torch.cat([sketch, 2 * rest / unit], 1), PATCH)
        change = self.network(inputs.contiguous(memory_format=torch.channels_last), levels, labels).sample
        gate, change = F.pixel_shuffle(change.float(), PATCH).split([1, self.channels], 1)
        return (sketch + rest) / unit + _error(sigma) * self.gaussian.soften(change + 2 * gate * rest / unit, labels)

    def _unit(self) -> Tensor:
        return self.gaussian.spectra.square().mean().sqrt().clamp(min=0.01)


def _error(sigma: Tensor) -> Tensor:
    """About how far off an estimate is, so that every level counts alike in the loss (Karras et al. 2022)."""
    return sigma / (sigma**2 + 4).sqrt()
