"""Which images of each class are encoded: synthetic ones, real ones to compare them with, and real ones as a floor."""

from dataclasses import dataclass

import numpy as np

from synthtrial.compute.rows import Rows

SHARED_BUDGET = 256
FEWEST_A_CLASS = 32
MOST_A_CLASS = 128


@dataclass(frozen=True, eq=False)
class Labelled:
    """Images with a class index each and, where patients are known, a patient number each."""

    images: Rows | np.ndarray
    labels: np.ndarray
    groups: np.ndarray | None = None
    known: tuple[np.ndarray, np.ndarray] | None = None
    """The rising positions of the sampled images and their features, if those have been computed already."""

    def __len__(self) -> int:
        return len(self.labels)


Sets = tuple[Labelled, Labelled, Labelled]
"""One run's synthetic images, the real ones that its generator has seen, and those that it has not."""


@dataclass(frozen=True)
class Sample:
    """One class's positions, in random order. Those of real images count through `unseen`, then on through `seen`."""

    label: int
    synthetic: np.ndarray
    reference: np.ndarray
    floor: np.ndarray

    @property
    def count(self) -> int:
        """Images a side in every comparison."""
        return min(len(self.synthetic), len(self.reference), len(self.floor))


def draw_samples(synthetic: Labelled, seen: Labelled, unseen: Labelled, most: int | None = None) -> list[Sample]:
    """Up to `most` images for each of the three sets of every class. The default keeps a job to a few seconds.

    A class's real images are halved, patient by patient. The reference takes unseen images as far as they go, so
    that copying the seed set earns a generator nothing.
    """
    labels = np.unique(np.concatenate([synthetic.labels, seen.labels, unseen.labels])).astype(int)
    most = most or int(np.clip(SHARED_BUDGET // len(labels), FEWEST_A_CLASS, MOST_A_CLASS))
    samples = []
    for label in labels.tolist():
        # Real images are drawn first, so every generator of a run meets the same reference and floor.
        rng = np.random.default_rng(label)
        real = np.concatenate([_by_patient(unseen, label, rng), len(unseen) + _by_patient(seen, label, rng)])
        reference, floor = map(rng.permutation, np.array_split(real, 2))
        reference = reference[np.argsort(reference >= len(unseen), kind="stable")]
        made = rng.permutation(np.flatnonzero(synthetic.labels == label))
        samples.append(Sample(label, made[:most], reference[:most], floor[:most]))
    return samples


def _by_patient(images: Labelled, label: int, rng: np.random.Generator) -> np.ndarray:
    """The positions of a class, with patients shuffled and each one's images together."""
    positions = np.flatnonzero(images.labels == label)
    patients, patient = np.unique(positions if images.groups is None else images.groups[positions], return_inverse=True)
    return positions[np.argsort(rng.permutation(len(patients))[patient], kind="stable")]
