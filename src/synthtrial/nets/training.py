"""Turning requests for classifiers and their predictions into jobs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.nets.classifier import predict
from synthtrial.nets.features import View, features_of
from synthtrial.nets.fitting import Examples, TrainingData, fit_classifier
from synthtrial.nets.orientation import settled
from synthtrial.nets.params import Augmentation, Encoder, ModelParams, Recipe


@dataclass(frozen=True)
class Training:
    """One classifier to train. Its data hold images; features are put in their place for a frozen model."""

    name: str
    model: ModelParams
    recipe: Recipe
    data: TrainingData
    seed: int


@dataclass(frozen=True)
class Fitted:
    weights: Path
    frozen: Encoder | None
    """The backbone that a head needs, when the weights are only a head."""
    augmentation: Augmentation | None = None
    """As it was used, with nothing left at `auto`."""

    @property
    def curves(self) -> Path:
        return self.weights.with_name("curves.parquet")

    def snapshot(self, number: int) -> "Fitted":
        return replace(self, weights=self.weights.with_suffix(f".{number}.safetensors"))


def fit_all(title: str, trainings: Sequence[Training]) -> list[Fitted]:
    trainings = [replace(job, recipe=_settled(job)) for job in trainings]
    encoders = [sized(job.model, job.data.real.views[0].shape[1]) for job in trainings]
    wanted = [
        _views(job, encoder) if job.model.frozen else {} for job, encoder in zip(trainings, encoders, strict=True)
    ]
    features = iter(features_of([view for parts in wanted for views in parts.values() for view in views]))
    jobs = []
    for job, encoder, parts in zip(trainings, encoders, wanted, strict=True):
        swapped = {
            part: Examples([next(features) for _ in views], getattr(job.data, part).labels)
            for part, views in parts.items()
        }
        data = replace(job.data, **swapped)  # type: ignore[arg-type]
        recipe = job.model.adapt(job.recipe)
        jobs.append(Job(job.name, fit_classifier, (encoder, recipe, data), job.seed, recipe.head_steps + recipe.steps))
    return [
        Fitted(folder / "weights.safetensors", encoder if job.model.frozen else None, job.recipe.augmentation)
        for folder, job, encoder in zip(run_jobs(title, jobs), trainings, encoders, strict=True)
    ]


def predict_all(title: str, asked: Sequence[tuple[Fitted, Rows]]) -> list[np.ndarray]:
    """Each classifier's class probabilities for its images."""
    features = iter(features_of([View(fitted.frozen, images) for fitted, images in asked if fitted.frozen]))
    jobs = [
        Job(title, predict, (fitted.weights, next(features) if fitted.frozen else images), 0, len(images))
        for fitted, images in asked
    ]
    return [np.load(folder / "probabilities.npy") for folder in run_jobs(title, jobs)]


def sized(encoder: Encoder, side: int) -> Encoder:
    """Only the backbone and its input size, so that equal encoders share their features."""
    return Encoder(backbone=encoder.backbone, size=encoder.size or side)


def _settled(job: Training) -> Recipe:
    augmentation = settled(job.recipe.augmentation, job.data.real.views[0], job.data.real.labels)
    return job.recipe.model_copy(update={"augmentation": augmentation})


def _views(job: Training, encoder: Encoder) -> dict[str, list[View]]:
    data = job.data
    extra = job.recipe.views if data.augmented else 0

    def views(examples: Examples, count: int) -> list[View]:
        images = examples.views[0]
        return [View(encoder, images), *(View(encoder, images, job.recipe.augmentation, n) for n in range(count))]

    parts = {"real": views(data.real, extra), "validation": views(data.validation, 0)}
    return parts | ({"synthetic": views(data.synthetic, extra)} if data.synthetic else {})
