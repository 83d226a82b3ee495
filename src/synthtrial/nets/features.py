"""Turning requests for frozen features into jobs that are small enough to share out, and to lose to a kill."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.seeds import seed_for
from synthtrial.nets.inference import extract
from synthtrial.nets.params import Augmentation, Encoder

IMAGES_A_JOB = 256
FILE = "features.npy"


@dataclass(frozen=True)
class View:
    """Features of images as they are or, with an augmentation, of view `number` of them."""

    encoder: Encoder
    images: Rows
    augmentation: Augmentation | None = None
    number: int = 0


def features_of(views: Sequence[View]) -> list[Rows]:
    """Features for each view. An image that several runs or arms ask for is encoded once."""
    keys = [(view.encoder, view.images.path, view.augmentation, view.number) for view in views]
    unions: dict[tuple[Encoder, Path, Augmentation | None, int], np.ndarray] = {}
    for key, view in zip(keys, views, strict=True):
        unions[key] = np.union1d(unions.get(key, view.images.index), view.images.index)
    parts = [
        list(_jobs(View(encoder, Rows(path, index), augmentation, number)))
        for (encoder, path, augmentation, number), index in unions.items()
    ]
    done = iter(run_jobs("Features", [job for jobs in parts for job in jobs]))
    files = {key: _gathered([next(done) / FILE for _ in jobs]) for key, jobs in zip(unions, parts, strict=True)}
    return [
        Rows(files[key], np.searchsorted(unions[key], view.images.index)) for key, view in zip(keys, views, strict=True)
    ]


def _jobs(view: View) -> Iterator[Job]:
    for start in range(0, len(view.images), IMAGES_A_JOB):
        images = view.images.take(slice(start, start + IMAGES_A_JOB))
        seeds = np.array([seed_for("view", view.number, row) for row in images.index])
        varied = (view.augmentation, seeds) if view.augmentation else None
        yield Job(view.encoder.backbone, extract, (view.encoder, images, varied), steps=len(images))


def _gathered(files: list[Path]) -> Path:
    return files[0] if len(files) == 1 else run_jobs("Joining features", [Job("Features", _join, (files,))])[0] / FILE


def _join(out: Path, files: list[Path]) -> None:
    np.save(out / FILE, np.concatenate([np.load(file) for file in files]))
