"""Which mirrorings and turns suit a set of images, as seen in a run's training images.

An X-ray has an up and a histology tile has none. And where the class is a side or a direction, such as left against
right knees, mirroring or turning an image would give it another class.
"""

import functools
from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter

from synthtrial.compute.rows import Rows
from synthtrial.nets.params import Augmentation

SAMPLE = 300
SIDE = 48
GRIDS = (1, 2, 4, 16)
TILT = 12.0
"""Degrees by which upright images are rotated."""
RIDGE = 0.3
CLEAR = 2.5
"""Standard errors by which a transform must lower the accuracy to count as destroying labels."""

Transform = Callable[[np.ndarray], np.ndarray]
MIRRORED: list[Transform] = [functools.partial(np.flip, axis=2)]
TURNED: list[Transform] = [functools.partial(np.rot90, k=turns, axes=(1, 2)) for turns in (1, 2, 3)]


def settled(augmentation: Augmentation, images: Rows, labels: np.ndarray) -> Augmentation:
    """The settings with a value in place of each `auto`."""
    if "auto" not in (augmentation.rotation, augmentation.mirror):
        return augmentation
    small, labels, found = _reduced(images), labels[:SAMPLE], dict[str, object]()
    if augmentation.rotation == "auto":
        found["rotation"] = TILT if has_up(small) or destroys_labels(TURNED, small, labels) else 180.0
    if augmentation.mirror == "auto":
        found["mirror"] = not destroys_labels(MIRRORED, small, labels)
    return augmentation.model_copy(update=found)


def symmetries(augmentation: Augmentation) -> tuple[int, ...]:
    """The views, as `augment.turn` numbers them, that a network trained with these settings should agree on."""
    if augmentation.rotation == 180:
        return (0, 2, 5, 7) if augmentation.mirror else (0, 1, 2, 3)
    return (0, 4) if augmentation.mirror else (0,)


def has_up(images: np.ndarray) -> bool:
    """Whether images match the others' mean best when they are not turned, clearly more often than one time in four."""
    coarse = _cells(images.mean(-1)[:, None], 16)[:, 0].mean(-1)
    coarse -= coarse.mean((1, 2), keepdims=True)
    coarse /= coarse.std((1, 2), keepdims=True) + 1e-6
    others = coarse.sum(0) - coarse
    matches = np.stack([(np.rot90(coarse, turns, (1, 2)) * others).sum((1, 2)) for turns in range(4)])
    return bool((matches.argmax(0) == 0).mean() > 0.45)


def destroys_labels(transforms: list[Transform], images: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a simple classifier does clearly worse, at any scale, once it must answer transformed images alike.

    It is kernel ridge regression. Averaging the kernel over the transforms is the same as training on transformed
    copies, which costs nothing unless they fall among the images of another class.
    """
    maps = [_maps(view) for view in (images, *(transform(images) for transform in transforms))]
    for grid in GRIDS:
        views = np.stack([_summary(own, grid) for own in maps])
        spread = views.std((0, 1))
        views = (views - views.mean((0, 1))) / (spread + 0.1 * spread.mean() + 1e-9)
        lengths = np.square(views).sum(-1)
        distances = lengths[0, :, None] + lengths[:, None] - 2 * views[0] @ views.mT
        kernels = np.exp(-distances / (np.median(distances[0]) + 1e-9))
        plain, invariant = _left_out_right(kernels[0], labels), _left_out_right(kernels.mean(0), labels)
        lost, won = np.sum(plain & ~invariant), np.sum(invariant & ~plain)
        if lost - won > CLEAR * np.sqrt(lost + won):
            return True
    return False


def _reduced(images: Rows) -> np.ndarray:
    pictures = (Image.fromarray(image.squeeze()) for image in images[:SAMPLE])
    small = [np.atleast_3d(np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC))) for picture in pictures]
    return np.array(small, np.float32) / 255


def _maps(images: np.ndarray) -> np.ndarray:
    """Colour, local contrast, and the strength of edges in four directions."""
    grey = images.mean(-1)
    down, across = np.gradient(grey, axis=(1, 2))
    edges = np.abs([down, across, down + across, down - across])
    return np.stack([*np.moveaxis(images, -1, 0), grey - uniform_filter(grey, (1, 9, 9)), *edges], 1)


def _cells(maps: np.ndarray, grid: int) -> np.ndarray:
    """Maps of (image, channel, row, column) as (image, channel, row of cells, column of cells, pixel)."""
    cells = maps.reshape(len(maps), -1, grid, SIDE // grid, grid, SIDE // grid).swapaxes(3, 4)
    return cells.reshape(*cells.shape[:4], -1)


def _summary(maps: np.ndarray, grid: int) -> np.ndarray:
    """Each cell's mean and, for small findings in large cells, its extremes."""
    cells = _cells(maps, grid)
    parts = [cells.mean(-1), *([cells.max(-1), cells.min(-1)] if grid < GRIDS[-1] else [])]
    return np.concatenate(parts, 1).reshape(len(maps), -1)


def _left_out_right(kernel: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether each image is classified right by the others, in closed form (Rifkin and Lippert 2007)."""
    targets = np.eye(labels.max() + 1)[labels]
    targets = (targets - targets.mean(0)) / np.sqrt(targets.mean(0) + 1e-9)
    inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(kernel)))
    return (targets - inverse @ targets / inverse.diagonal()[:, None]).argmax(1) == labels
