"""What the DCGANs share: their options, losses and sampling."""

import copy
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Literal

import torch
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.gen.base import Checkpointed, Generator, Sample, SeedSet, chunks
from synthtrial.gen.few_images import COMPONENTS, FewImageDiscriminator, OnSketch, averaging
from synthtrial.nets.loop import Objective, Phase, place


def _power_of_two(side: int) -> int:
    if side < 16 or side & (side - 1):
        raise ValueError(f"{side} is not one of 16, 32, 64, 128, 256, ...")
    return side


Side = Annotated[int, AfterValidator(_power_of_two)]


class GanOptions(Checkpointed):
    recipe: Literal["few_images", "paper"] = Field(
        "few_images", description="paper, or few_images: adds a PCA sketch, augmentation, normalisation and averaging"
    )
    size: Side = Field(64, description="side that it draws, a power of two; images are then resized to crop.size")
    width: int = Field(128, ge=8, description="channels of the widest layer")
    latent: int = Field(32, ge=COMPONENTS, description="size of the noise vector")
    steps: PositiveInt = Field(1500, description="steps of each of the two networks")
    batch: int = Field(8, ge=2, description="real images a step")
    lr: PositiveFloat = Field(1e-3, description="the generator's learning rate")
    discriminator_lr: PositiveFloat = Field(1e-3, description="the discriminator's learning rate")

    @property
    def few_images(self) -> bool:
        return self.recipe == "few_images"


class Gan(Generator):
    """Both networks take labels and work on images from -1 to 1. The loss is the non-saturating one."""

    options_type = GanOptions
    options: GanOptions

    def __init__(self, options: GanOptions, side: int, channels: int, classes: int) -> None:
        super().__init__(options, side, channels, classes)
        self.network = (
            OnSketch(self.generator(), options.size, channels, classes) if options.few_images else self.generator()
        )

    @classmethod
    def describe(cls, options: GanOptions) -> str:
        recipe = " (added to a principal-component sketch, with a spectrally normalised, augmented discriminator)"
        return cls.description + recipe * options.few_images

    @abstractmethod
    def generator(self) -> nn.Module:
        """From noise and labels to images, which the paper's recipe ends with a tanh and the other leaves open."""

    @abstractmethod
    def paper_discriminator(self) -> nn.Module:
        """From images and labels to logits."""

    def phases(self, seeds: SeedSet) -> Iterator[Phase]:
        options = self.options
        if isinstance(self.network, OnSketch):
            self.network.sketch(seeds, options.size)
            examples = 2 * seeds.batch(64, options.size)[0] - 1
            discriminator: nn.Module = FewImageDiscriminator(examples, options.width, self.classes, options.batch)
            generator: nn.Module = copy.deepcopy(self.network)  # `network` itself becomes its running average
            average = averaging(self.network.network, generator.get_submodule("network"))
        else:
            discriminator, generator, average = self.paper_discriminator(), self.network, lambda step: None
        place(discriminator)
        drawn: list[Tensor] = []

        def discriminator_loss(step: int) -> Tensor:
            real, labels = seeds.batch(options.batch, options.size)
            drawn[:] = generator(self._noise(options.batch), labels), labels  # drawn once, for both losses
            scores = discriminator(torch.cat([2 * real - 1, drawn[0].detach()]), labels.repeat(2))
            on_real, on_drawn = scores.float().chunk(2)
            return F.softplus(-on_real).mean() + F.softplus(on_drawn).mean()

        def generator_loss(step: int) -> Tensor:
            return F.softplus(-discriminator(drawn[0].float(), drawn[1]).float()).mean()

        betas = (0.0, 0.99) if options.few_images else (0.5, 0.999)
        objectives = [
            Objective(
                "discriminator loss", discriminator_loss, [*discriminator.parameters()], options.discriminator_lr, betas
            ),
            Objective("generator loss", generator_loss, [*generator.parameters()], options.lr, betas),
        ]
        yield Phase(options.steps, objectives, after_step=average, modules=[discriminator, generator, self.network])

    def sample(self, seeds: SeedSet, label: int, count: int) -> Iterator[Sample]:
        labels = torch.full((count,), label, device=hardware.device())
        for part in chunks(count):
            yield Sample((self.network(self._noise(len(labels[part])), labels[part]).float() + 1) / 2)

    def _noise(self, count: int) -> Tensor:
        return torch.randn(count, self.options.latent, device=hardware.device())
