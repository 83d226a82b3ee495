"""One VAE a class, whose new images decode a mix of two real images' latents (the interpolation paper, section 3)."""

from collections.abc import Iterator

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from synthtrial.compute import hardware
from synthtrial.gen.adversarial import Side
from synthtrial.gen.base import Generator, Options, Sample, SeedSet, chunks
from synthtrial.gen.layers import downward, leaky, upward
from synthtrial.nets.gradients import MeanLoss
from synthtrial.nets.loop import Objective, Phase


class VaeOptions(Options):
    size: Side = Field(64, description="side that it draws, a power of two; images are then resized to crop.size")
    width: int = Field(128, ge=8, description="channels of the widest layer")
    latent: PositiveInt = Field(256, description="size of the latent vector")
    steps: PositiveInt = Field(1000, description="optimiser steps")
    batch: int = Field(16, ge=2, description="images a step")
    lr: PositiveFloat = Field(2e-3, description="learning rate")
    beta: NonNegativeFloat = Field(0.1, description="weight of the KL term against the summed squared error")


class InterpolatingVae(Generator):
    options_type = VaeOptions
    options: VaeOptions
    description = "a variational autoencoder for each class, which interpolated between the codes of two real images"
    strip = (
        "From one real image to another",
        "The two ends are real. Between them are even steps from one's code to the other's.",
    )

    def __init__(self, options: VaeOptions, side: int, channels: int, classes: int) -> None:
        super().__init__(options, side, channels, classes)
        self.encoder = downward(channels, options.width, options.size, batch_norm=True)
        self.encoder.append(nn.Linear(16 * options.width, 2 * options.latent))
        self.decoder = upward(options.latent, options.width, options.size, channels, leaky).append(nn.Tanh())

    def phases(self, seeds: SeedSet) -> Iterator[Phase]:
        options = self.options

        def batch(step: int) -> tuple[Tensor, Tensor]:
            images, _ = seeds.batch(options.batch, options.size)
            return images, torch.randn(len(images), options.latent, device=images.device)

        def loss(images: Tensor, noise: Tensor) -> Tensor:
            """Equation 1, with a Gaussian likelihood."""
            mean, log_variance = self._encode(images)
            decoded = self._decode(mean + (log_variance / 2).exp() * noise)
            divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum() / 2
            return ((decoded - images).square().sum() + options.beta * divergence) / len(images)

        objective = Objective("VAE loss", MeanLoss(batch, loss), [*self.parameters()], options.lr)
        yield Phase(options.steps, [objective], "one_cycle", modules=[self])

    def sample(self, seeds: SeedSet, label: int, count: int) -> Iterator[Sample]:
        parents = np.stack([np.resize(seeds.shuffled(label), 2) for _ in range(count)])
        weight = torch.rand(count).numpy()
        for part in chunks(count):
            yield Sample(self._mix(seeds, parents[part], weight[part]), parents[part], weight[part])

    def illustrate(self, seeds: SeedSet, label: int) -> Tensor:
        """A real image, six even steps from its latent to another's, and that other image."""
        pair = np.resize(seeds.shuffled(label), 2)
        first, second = seeds.images(pair, self.options.size).split(1)
        return torch.cat([first, self._mix(seeds, np.tile(pair, (6, 1)), np.linspace(1, 0, 6, dtype="f4")), second])

    def _mix(self, seeds: SeedSet, parents: np.ndarray, weight: np.ndarray) -> Tensor:
        """Equation 2: z = a z1 + (1 - a) z2."""
        first, second = (self._encode(seeds.images(side, self.options.size))[0] for side in parents.T)
        return self._decode(torch.lerp(second, first, hardware.to_device(weight)[:, None]))

    def _encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.encoder(2 * images - 1).float().chunk(2, dim=1)
        return mean, log_variance.clamp(-12, 6)

    def _decode(self, latents: Tensor) -> Tensor:
        return (self.decoder(latents).float() + 1) / 2
