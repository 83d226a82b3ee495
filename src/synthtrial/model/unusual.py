"""How far an image lies from the training images: a Mahalanobis distance of channel means, from early to late layers.

A fine-tuned network's last features alone will not do. It has learned to drop all that does not separate the classes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn

from synthtrial.compute.rows import Rows
from synthtrial.model.systems import Loader, features_of
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.inference import apply, channel_means, described_layers

MOST_AXES = 64
FALSE_ALARMS = 0.02
"""The share of held-out images that one run's reference flags."""
DESCRIPTORS, REFERENCE, DISTANCES = "descriptors.npy", "reference.safetensors", "distances.npy"
_TINY = 1e-6

Means = dict[nn.Module, Tensor]
_means: ContextVar[Means | None] = ContextVar("means", default=None)


class Taps:
    """Reads layers while a member answers, so it needs no pass of its own. Threads may share the backbone."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone, self.layers = backbone, described_layers(backbone)
        for layer in self.layers:
            layer.register_forward_hook(_record)

    def read(self, means: Means, images: Tensor | np.ndarray | None = None) -> Tensor:
        found = torch.cat([means[layer] for layer in self.layers if layer in means], 1)
        return found if images is None else self.backbone.by_case(found, images)


@contextmanager
def recording() -> Iterator[Means]:
    """The channel means of each tapped layer, for the first view that this thread sends through it."""
    means: Means = {}
    token = _means.set(means)
    try:
        yield means
    finally:
        _means.reset(token)


def _record(layer: nn.Module, inputs: object, output: Tensor) -> None:
    if (means := _means.get()) is not None and layer not in means:
        means[layer] = channel_means(layer, output)


@dataclass(frozen=True)
class Reference:
    """A Gaussian on standardised descriptors: its main axes, and one spread for all other directions."""

    mean: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    spreads: np.ndarray
    """Along each axis and, last, across them."""

    @classmethod
    def fit(cls, training: np.ndarray, held_out: np.ndarray) -> Self:
        """`held_out` only sets the unit: its median distance is 1."""
        mean, scale, (size, width) = training.mean(0), training.std(0) + _TINY, training.shape
        _, lengths, axes = np.linalg.svd((training - mean) / scale, full_matrices=False)
        count = min(MOST_AXES, size // 4, width // 2)
        variances = np.append(lengths[:count] ** 2, (lengths[count:] ** 2).sum() / (width - count)) / size
        rough = cls(mean, scale, np.ascontiguousarray(axes[:count]), np.sqrt(variances) + _TINY)
        return replace(rough, spreads=rough.spreads * (np.median(rough.distance(held_out)) + _TINY))

    def distance(self, descriptors: np.ndarray) -> np.ndarray:
        standard = (descriptors - self.mean) / self.scale
        along = standard @ self.axes.T
        across = np.linalg.norm(standard - along @ self.axes, axis=1)
        return np.linalg.norm(np.column_stack([along, across]) / self.spreads, axis=1)


def most_described(*, volumes: bool) -> tuple[int, int]:
    """Of training and of held-out cases. A volume takes a pass for each plane."""
    return (400 // 3, 200 // 3) if volumes else (400, 200)


def limit(distances: np.ndarray) -> float:
    """The distance above which an image is flagged, from those of held-out images."""
    return max(round(float(np.quantile(distances, 1 - FALSE_ALARMS, method="higher")), 4), 1.0)


def describe(out: Path, weights: Path, shared: Path | None, images: Rows) -> None:
    """A job: a member's `DESCRIPTORS` of the images. `shared` is only for the job's hash."""
    member = Loader(weights.parent).member(weights.name)
    taps = Taps(member.backbone)

    def read(batch: Tensor) -> Tensor:
        with recording() as means:
            features_of(batch)(member.backbone, member.symmetries[:1])
        return taps.read(means, batch)

    np.save(out / DESCRIPTORS, apply(read, images, counted=True))


def fit_reference(out: Path, training: np.ndarray, held_out: np.ndarray) -> None:
    """A job: the `REFERENCE` of some descriptors, and the `DISTANCES` of the held-out ones."""
    reference = Reference.fit(training, held_out)
    save_file(vars(reference), out / REFERENCE)
    np.save(out / DISTANCES, reference.distance(held_out))
