"""Whether a kind of image has an up, as an X-ray has and a histology tile has not. Judged from training images."""

import numpy as np
import torch
from torch.nn import functional as F

from synthtrial.compute.rows import Rows
from synthtrial.nets.params import Augmentation

SAMPLE = 200
TILT = 12.0
"""Degrees by which upright images are rotated."""


def settled(augmentation: Augmentation, images: Rows) -> Augmentation:
    """The settings with a number in place of `rotation: auto`."""
    if augmentation.rotation != "auto":
        return augmentation
    return augmentation.model_copy(update={"rotation": TILT if has_up(images[:SAMPLE]) else 180.0})


def has_up(images: np.ndarray) -> bool:
    """Whether images match the others' mean best when they are not turned, clearly more often than one time in four."""
    coarse = np.stack([F.adaptive_avg_pool2d(torch.tensor(image.mean(-1))[None], 16)[0].numpy() for image in images])
    coarse -= coarse.mean((1, 2), keepdims=True)
    coarse /= coarse.std((1, 2), keepdims=True) + 1e-6
    others = coarse.sum(0) - coarse
    matches = np.stack([(np.rot90(coarse, turns, (1, 2)) * others).sum((1, 2)) for turns in range(4)])
    return bool((matches.argmax(0) == 0).mean() > 0.45)


def symmetries(augmentation: Augmentation) -> tuple[int, ...]:
    """The views, as `augment.turn` numbers them, that a network trained with these settings should agree on."""
    if augmentation.rotation == 180:
        return (0, 2, 5, 7) if augmentation.mirror else (0, 1, 2, 3)
    return (0, 4) if augmentation.mirror else (0,)
