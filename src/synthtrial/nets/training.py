"""Turning requests for classifiers and their predictions into jobs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows, batches
from synthtrial.core.files import side_of
from synthtrial.nets.classifier import predict
from synthtrial.nets.convex import fit_head
from synthtrial.nets.features import IMAGES_A_JOB, View, features_of
from synthtrial.nets.fitted import Fitted
from synthtrial.nets.fitting import TrainingData, fit_classifier
from synthtrial.nets.orientation import SAMPLE, SETTLED, settle
from synthtrial.nets.params import Augmentation, Encoder, ModelParams, Recipe
from synthtrial.nets.views import Labelled, views_of


@dataclass(frozen=True)
class Training:
    """One classifier to train. Its data hold images; features are put in their place for a frozen model."""

    name: str
    model: ModelParams
    recipe: Recipe
    data: TrainingData
    seed: int

    @property
    def encoder(self) -> Encoder:
        return self.model.sized(side_of(self.data.real.views[0]))

    @property
    def freeze(self) -> float | None:
        """The share of the network that stays fixed. None if it is only run."""
        return None if self.model.frozen else self.model.adapt(self.recipe).freeze

    def views(self) -> dict[str, Labelled]:
        """The features that it needs: none if it is fine-tuned."""
        return views_of(self.data, self.encoder, self.recipe) if self.model.frozen else {}


def fit_all(title: str, trainings: Sequence[Training]) -> list[Fitted]:
    trainings = _settled(trainings)
    wanted = [job.views() for job in trainings]
    features = iter(features_of([view for parts in wanted for views in parts.values() for view, _ in views]))
    jobs = []
    for job, parts in zip(trainings, wanted, strict=True):
        encoded = {
            part: getattr(job.data, part).encoded([(view.images, next(features)) for view, _ in views])
            for part, views in parts.items()
        }
        recipe = job.model.adapt(job.recipe)
        arguments = (job.encoder, recipe, replace(job.data, **encoded))
        if job.model.penalty:
            jobs.append(Job(job.name, fit_head, (*arguments, job.model.penalty)))
        else:
            steps = recipe.head_steps + recipe.steps
            jobs.append(Job(job.name, fit_classifier, (*arguments, job.model.cached), job.seed, steps))
    return [
        Fitted(folder / "weights.safetensors", job.encoder if job.model.frozen else None, job.recipe.augmentation)
        for folder, job in zip(run_jobs(title, jobs), trainings, strict=True)
    ]


def predict_all(title: str, asked: Sequence[tuple[Fitted, Rows]]) -> list[np.ndarray]:
    """Each classifier's class probabilities for its images."""
    features = iter(features_of([View(fitted.frozen, images) for fitted, images in asked if fitted.frozen]))
    # A network's images go out in parts, so that no core waits for it. The parts are whole batches, and round alike.
    inputs = [
        [next(features)] if fitted.frozen else [*map(images.take, batches(np.arange(len(images)), IMAGES_A_JOB))]
        for fitted, images in asked
    ]
    jobs = [
        Job(title, predict, (fitted.weights, part), 0, len(part))
        for (fitted, _), parts in zip(asked, inputs, strict=True)
        for part in parts
    ]
    folders = iter(run_jobs(title, jobs))
    return [np.concatenate([np.load(next(folders) / "probabilities.npy") for _ in parts]) for parts in inputs]


def _settled(trainings: Sequence[Training]) -> list[Training]:
    """With the augmentation that suits each one's real images. An arm and its control share that job."""
    real = (job.data.part_of or job.data.real for job in trainings)
    samples = [(own.views[0].take(slice(SAMPLE)), own.labels[:SAMPLE]) for own in real]
    jobs = [Job(job.name, settle, (job.recipe.augmentation, *own)) for job, own in zip(trainings, samples, strict=True)]
    found = [Augmentation.model_validate_json((out / SETTLED).read_text()) for out in run_jobs("Augmentation", jobs)]
    return [
        replace(job, recipe=job.recipe.model_copy(update={"augmentation": own}))
        for job, own in zip(trainings, found, strict=True)
    ]
