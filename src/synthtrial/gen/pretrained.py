"""Pretrained diffusion, adapted to the seed set with LoRA and a learned vector a class.

It draws from noise (DataDream, Kim et al. 2024), redraws a real image (DA-Fusion, Trabucco et al. 2024), or redraws
another class's image as this class (Diff-Mix, Wang et al. 2024).
"""

from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.core.errors import UserError
from synthtrial.gen.base import Generator, Options, Sample, SeedSet, chunks, digest
from synthtrial.gen.lora import Adapted
from synthtrial.nets.backbones import resize
from synthtrial.nets.gradients import MeanLoss
from synthtrial.nets.loop import Objective, Phase

UNLABELLED = 0.1
"""The share of training images without their class, from which guidance learns what to steer away from."""
CLASS_LR = 10
"""The classes' vectors start from nothing, so they learn this much faster than the adapters."""
PIXELS = 2**18
"""Drawn at a time, unless a training batch has more."""
STRENGTHS = {"noise": 1.0, "redraw": 0.5, "reclass": 0.7}
PROMPT = "a medical image of {class}"


class PretrainedOptions(Options):
    model: str = Field("google/ddpm-cifar10-32", description="a diffusers pipeline: a name on the hub, or a folder")
    mode: Literal["noise", "redraw", "reclass"] = Field(
        "redraw", description="draw from noise, redraw a real image, or reclass: redraw another class's as this one"
    )
    strength: float | None = Field(
        None, gt=0, le=1, description="how much of a real image is drawn anew; null is 0.5, or 0.7 for reclass"
    )
    softness: NonNegativeFloat = Field(
        0.8, description="reclass labels an image strength ** softness of its new class; 0 gives hard labels"
    )
    prompt: str = Field(PROMPT, description="for a model that reads text; {class} stands for the class's name")
    size: PositiveInt | None = Field(None, description="side that it draws; null is the model's own")
    rank: PositiveInt = Field(16, description="rank of the adapters")
    steps: PositiveInt = Field(500, description="optimiser steps, for all classes together")
    batch: PositiveInt = Field(4, description="images a step")
    lr: PositiveFloat = Field(5e-4, description="peak learning rate of the adapters")
    sampling_steps: int = Field(
        25, ge=2, le=1000, description="denoising steps from pure noise; an edit takes its share"
    )
    guidance: float = Field(2.0, ge=1, description="how far to steer towards the class; 1 does not, in half the time")

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if self.mode == "noise" and self.strength:
            raise ValueError("mode: noise starts from no real image, so set strength to null")
        return self

    @property
    def watched(self) -> Path | None:
        folder = Path(self.model).expanduser()
        return folder if folder.is_dir() or folder.is_absolute() or self.model.startswith(".") else None

    @property
    def share(self) -> float:
        return self.strength or STRENGTHS[self.mode]

    def for_fitting(self) -> Self:
        drawing = ("count", "mode", "strength", "softness", "sampling_steps", "guidance")
        return self.model_copy(update={key: type(self).model_fields[key].default for key in drawing})

    def describe_training(self, images: str, encoder: str) -> str:
        return f"after LoRA of rank {self.rank} had adapted it for {self.steps:,} steps to {images}"


class PretrainedDiffusion(Generator):
    options_type = PretrainedOptions
    options: PretrainedOptions
    strip = ("Real images, drawn anew", "The first and fifth are real. Each is followed by three of its edits.")
    shared = sees_all = True

    def __init__(self, options: PretrainedOptions, side: int, channels: int, classes: int) -> None:
        super().__init__(options, side, channels, classes)
        self.model = Adapted(str(options.watched or options.model), options.rank, options.size)
        if options.prompt != PROMPT and not self.model.reads_text:
            raise UserError(f"'{options.model}' reads no text, so leave out its prompt.")
        self.adapters = self.model.adapters
        # The last vector and the last prompt stand for no class.
        self.vectors = nn.Parameter(torch.zeros(classes + 1, self.model.time_width))
        blank = (part.expand(classes + 1, *part.shape[1:]).clone() for part in self.model.read([""]))
        self.text = nn.ParameterList(blank).requires_grad_(False)

    @classmethod
    def describe(cls, options: PretrainedOptions) -> str:
        label = f", labelled {options.share**options.softness:.0%} the new class" if options.softness else ""
        how = {
            "noise": "drew from noise",
            "redraw": f"redrew real images at strength {options.share:g}",
            "reclass": f"redrew real images as another class at strength {options.share:g}{label}",
        }
        name = options.watched.name if options.watched else options.model
        return f"the pretrained diffusion model {name}, which {how[options.mode]}"

    @classmethod
    def version(cls, options: PretrainedOptions) -> str:
        libraries = [one.version for name in ("peft", "transformers") for one in metadata.distributions(name=name)]
        return " ".join([*libraries, digest(*filter(None, [options.watched]))])

    def phases(self, seeds: SeedSet) -> Iterator[Phase]:
        options, model = self.options, self.model
        prompts = [
            options.prompt.replace("{class}", name.replace("_", " ")) for name in seeds.names or [""] * self.classes
        ]
        for stored, part in zip(self.text, model.read([*prompts, ""]), strict=True):
            stored.copy_(part)

        def batch(step: int) -> tuple[Tensor, ...]:
            images, labels = seeds.batch(options.batch, model.size)
            clean = model.encode(images)
            labels = labels.masked_fill(torch.rand(len(labels), device=labels.device) < UNLABELLED, self.classes)
            spread = (torch.arange(options.batch) + torch.rand(options.batch)) / options.batch  # stratified times
            last = len(model.scheduler) - 1
            return clean, torch.randn_like(clean), (spread * last).round().long().to(clean.device), labels

        def loss(clean: Tensor, noise: Tensor, times: Tensor, labels: Tensor) -> Tensor:
            found = self._predict(model.scheduler.add_noise(clean, noise, times), times, labels)
            return F.mse_loss(found, model.target(clean, noise, times))

        moved, faster = [*self.adapters, self.vectors], {self.vectors: CLASS_LR * options.lr}
        yield Phase(
            options.steps,
            [Objective("denoising loss", MeanLoss(batch, loss), moved, options.lr, own_lr=faster)],
            "one_cycle",
            modules=[self],
        )

    def sample(self, seeds: SeedSet, label: int, count: int) -> Iterator[Sample]:
        options, parents = self.options, self._parents(seeds, label, count)
        for part in chunks(count, max(options.batch, PIXELS // self.model.size**2)):
            own = parents[part]
            images = self._redraw(seeds, own, label)
            if options.mode == "noise":
                yield Sample(images)
                continue
            new, one_hot = options.share**options.softness, np.eye(self.classes)
            soft = new * one_hot[label] + (1 - new) * one_hot[seeds.labels[own]] if options.mode == "reclass" else None
            yield Sample(images, np.column_stack([own, np.full(len(own), -1)]), np.ones(len(own)), soft)

    def illustrate(self, seeds: SeedSet, label: int) -> Tensor | None:
        """Two real images, each followed by three edits."""
        if self.options.mode == "noise":
            return None
        row = []
        for parent in self._parents(seeds, label, 2).reshape(2, 1):
            edits = [self._redraw(seeds, parent.repeat(3)[part], label) for part in chunks(3, self.options.batch)]
            row += [seeds.images(parent, self.side), resize(torch.cat(edits), self.side)]
        return torch.cat(row)

    def _parents(self, seeds: SeedSet, label: int, count: int) -> np.ndarray:
        return seeds.others(label, count) if self.options.mode == "reclass" else np.resize(seeds.shuffled(label), count)

    def _redraw(self, seeds: SeedSet, parents: np.ndarray, label: int) -> Tensor:
        """Add a share of the noise, and take it away again as this label (SDEdit, Meng et al. 2022), with DDIM."""
        options, model, scheduler = self.options, self.model, self.model.scheduler
        scheduler.set_timesteps(options.sampling_steps)
        times = scheduler.timesteps[-max(1, round(options.share * options.sampling_steps)) :]
        latents = torch.randn(model.latent_shape(len(parents)), device=hardware.device())
        if options.mode != "noise":
            latents = scheduler.add_noise(model.encode(seeds.images(parents, model.size)), latents, times[:1])
        labels = torch.full((len(parents),), label, device=latents.device)
        for time in times.tolist():
            now = torch.full_like(labels, time)
            found = self._predict(latents, now, labels)
            if options.guidance > 1:  # classifier-free guidance (Ho and Salimans 2022)
                found = self._predict(latents, now, torch.full_like(labels, self.classes)).lerp(found, options.guidance)
            latents = scheduler.step(found, time, latents, eta=1.0, use_clipped_model_output=True).prev_sample
        return model.decode(latents, self.channels)

    def _predict(self, noisy: Tensor, times: Tensor, labels: Tensor) -> Tensor:
        return self.model.predict(noisy, times, F.embedding(labels, self.vectors), [part[labels] for part in self.text])
