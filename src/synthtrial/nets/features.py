"""A frozen backbone's features. Each image is encoded once, whichever run, stage or experiment asks for it."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from synthtrial.compute.fingerprint import fingerprint
from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows, batches, united
from synthtrial.core.cache import cache_dir
from synthtrial.core.seeds import seed_for
from synthtrial.nets.inference import extract
from synthtrial.nets.params import Augmentation, Encoder

IMAGES_A_JOB = 256
FEATURES, KEYS = "features.npy", "keys.npy"

Kind = tuple[Encoder, Path, Augmentation | None, int]


@dataclass(frozen=True)
class View:
    """Features of images as they are or, with an augmentation, of view `number` of them."""

    encoder: Encoder
    images: Rows
    augmentation: Augmentation | None = None
    number: int = 0

    @property
    def kind(self) -> Kind:
        return self.encoder, self.images.path, self.augmentation, self.number

    @property
    def unpooled(self) -> View:
        """One pass stores the features of every pooling."""
        return replace(self, encoder=self.encoder.network)

    def seeds(self) -> np.ndarray:
        return np.array([seed_for("view", self.number, row) if self.augmentation else 0 for row in self.images.index])

    def keys(self) -> np.ndarray:
        """A name for each image's features, from its pixels and the seed of its augmentation."""
        images = (image for batch in batches(self.images, 32) for image in batch)
        named = (
            f"{image.shape}{seed}".encode() + image.tobytes() for image, seed in zip(images, self.seeds(), strict=True)
        )
        return np.array([hashlib.sha256(content).hexdigest()[:32] for content in named], "S32")

    def catalogue(self) -> Path:
        """A folder that names the finished jobs with features of this encoder and augmentation."""
        return cache_dir() / "features" / fingerprint(__name__, (self.encoder.network, self.augmentation))


def merged(views: Sequence[View]) -> dict[Kind, View]:
    """One view of each kind, of all the images that are asked for."""
    images = united((view.kind, view.images) for view in views)
    return {kind: View(kind[0], rows, *kind[2:]) for kind, rows in images.items()}


def features_of(views: Sequence[View]) -> list[Rows]:
    whole, passes = merged(views), merged([view.unpooled for view in views])
    keys = {kind: view.keys() for kind, view in passes.items()}
    jobs = [(view, job) for kind, view in passes.items() for job in _missing(view, keys[kind])]
    for (view, _), folder in zip(jobs, run_jobs("Features", [job for _, job in jobs]), strict=True):
        view.catalogue().mkdir(parents=True, exist_ok=True)
        (view.catalogue() / folder.name).touch()
    gathering = []
    for view in whole.values():
        kind = view.unpooled.kind
        own = keys[kind][np.searchsorted(passes[kind].images.index, view.images.index)]
        gathering.append(Job("Features", _gather, _places(view, own)))
    files = dict(zip(whole, run_jobs("Gathering features", gathering), strict=True))
    return [
        Rows(files[view.kind] / FEATURES, np.searchsorted(whole[view.kind].images.index, view.images.index))
        for view in views
    ]


def _stored(view: View) -> dict[bytes, tuple[Path, int]]:
    """The job and the row that hold each key's features."""
    folders = (cache_dir() / "jobs" / entry.name for entry in sorted(view.catalogue().glob("*")))
    return {
        key: (folder, row)
        for folder in filter(Path.exists, folders)
        for row, key in enumerate(np.load(folder / KEYS).tolist())
    }


def _missing(view: View, keys: np.ndarray) -> Iterator[Job]:
    stored, seeds = _stored(view), view.seeds()
    for part in batches(np.flatnonzero([key not in stored for key in keys.tolist()]), IMAGES_A_JOB):
        varied = (view.augmentation, seeds[part]) if view.augmentation else None
        arguments = (keys[part], view.encoder, view.images.take(part), varied)
        yield Job(view.encoder.title, encode, arguments, steps=len(part))


def _places(view: View, keys: np.ndarray) -> tuple[list[Rows], np.ndarray]:
    """The stored rows with these keys' features, and the position of each among the keys."""
    stored, found = _stored(view), defaultdict(list)
    for position, (folder, row) in enumerate(stored[key] for key in keys.tolist()):
        found[folder].append((row, position))
    for folder in found:
        os.utime(folder)  # in use, so not to be cleared
    parts = [Rows(folder / f"{view.encoder.pooling}.npy", np.array(pairs)[:, 0]) for folder, pairs in found.items()]
    return parts, np.concatenate([np.array(pairs)[:, 1] for pairs in found.values()])


def encode(
    out: Path, keys: np.ndarray, encoder: Encoder, images: Rows, view: tuple[Augmentation, np.ndarray] | None
) -> None:
    """A job: the images' features under each pooling, and their keys."""
    for pooling, features in extract(encoder, images, view).items():
        np.save(out / f"{pooling}.npy", features)
    np.save(out / KEYS, keys)


def _gather(out: Path, parts: list[Rows], positions: np.ndarray) -> None:
    np.save(out / FEATURES, np.concatenate([part[:] for part in parts])[np.argsort(positions)])
