"""Which augmentations suit a set of images, as seen in a run's training images.

An X-ray has an up and a histology tile has none. And where the class is a side or a direction, such as left against
right knees, mirroring or turning an image would give it another class. So would zooming where the class is a size,
and changes of intensity or stain where it is a shade.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy.ndimage import uniform_filter

from synthtrial.compute.rows import Rows, batches
from synthtrial.core.files import are_volumes
from synthtrial.nets.augment import augment
from synthtrial.nets.params import Augmentation
from synthtrial.nets.slabs import pictures_of

SAMPLE = 300
SIDE = 48
GRIDS = (1, 2, 4, 16)
TILT = 12.0
"""Degrees by which upright images are rotated."""
RIDGE = 0.3
CLEAR = 2.5
"""Standard errors by which a transform must lower the accuracy to count as destroying labels."""
SURE, LOST = 0.8, 1 / 3
"""A random change mixes classes up if a classifier that got this far from chance to perfect loses this share of it."""
NONE = Augmentation(rotation=0, zoom=0, mirror=False, intensity=0, stain=0)
SETTLED = "augmentation.json"

Transform = Callable[[np.ndarray], np.ndarray]
MIRRORED: list[Transform] = [functools.partial(np.flip, axis=2)]
TURNED: list[Transform] = [functools.partial(np.rot90, k=turns, axes=(1, 2)) for turns in (1, 2, 3)]


def settle(out: Path, augmentation: Augmentation, images: Rows, labels: np.ndarray) -> None:
    """A job."""
    (out / SETTLED).write_text(settled(augmentation, images, labels).model_dump_json())


def settled(augmentation: Augmentation, images: Rows, labels: np.ndarray) -> Augmentation:
    """The settings with a value in place of each `auto`, and without the changes that would mix classes up."""
    planes, labels, found = _planes(images), labels[:SAMPLE], dict[str, object]()
    if augmentation.rotation == "auto":
        upright = 2 * sum(map(has_up, planes)) > len(planes)
        upright = upright or any(destroys_labels(TURNED, small, labels) for small in planes)
        found["rotation"] = TILT if upright else 180.0
    if augmentation.mirror == "auto":
        found["mirror"] = not any(destroys_labels(MIRRORED, small, labels) for small in planes[:2])
    if augmentation.guard:
        strengths = {key: value for key in ("zoom", "intensity", "stain") if (value := getattr(augmentation, key))}
        found |= dict.fromkeys(mixing_classes(strengths, planes[0], labels), 0.0)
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
        kernels = _kernels(maps, grid)
        if _clearly_worse(_left_out(kernels.mean(0), labels) == labels, _left_out(kernels[0], labels) == labels):
            return True
    return False


def mixing_classes(strengths: dict[str, float], images: np.ndarray, labels: np.ndarray) -> list[str]:
    """The random changes, each on its own, after which plainly different classes are much harder to tell apart.

    A smaller loss is what augmentation is for: it takes away a shortcut, and the finding still tells the class.
    """
    worth, chance = 1 / np.bincount(labels)[labels] / len(set(labels)), 1 / len(set(labels))

    def right_at_best(view: np.ndarray) -> np.ndarray:
        maps = [_maps(view)]
        return max((_left_out(_kernels(maps, grid)[0], labels) == labels for grid in GRIDS), key=worth.dot)

    def mixes(key: str) -> bool:
        # Few images are changed several times, so that one lucky draw does not decide.
        batch, settings = torch.from_numpy(images).movedim(-1, 1), NONE.model_copy(update={key: strengths[key]})
        changed = [augment(batch, settings).movedim(1, -1).numpy() for _ in range(min(SAMPLE // len(images), 5))]
        right = np.mean([right_at_best(view) for view in changed], 0)
        return worth @ (plain.astype(float) - right) > LOST * lead and _clearly_worse(right, plain)

    plain = right_at_best(images)
    lead = worth @ plain - chance
    return list(filter(mixes, strengths)) if lead >= SURE * (1 - chance) else []


def _clearly_worse(right: np.ndarray, before: np.ndarray) -> bool:
    """As in McNemar's test, given how often each image is classified right."""
    losses = before.astype(float) - right
    return bool(losses.sum() > CLEAR * np.sqrt(np.square(losses).sum()))


def _kernels(maps: list[np.ndarray], grid: int) -> np.ndarray:
    """Between the images in their first view, and the images in each view."""
    views = np.stack([_summary(own, grid) for own in maps])
    spread = views.std((0, 1))
    views = (views - views.mean((0, 1))) / (spread + 0.1 * spread.mean() + 1e-9)
    lengths = np.square(views).sum(-1)
    distances = (lengths[0, :, None] + lengths[:, None] - 2 * views[0] @ views.mT).clip(0)
    return np.exp(-distances / (np.median(distances[0]) + 1e-9))


def _planes(images: Rows) -> list[np.ndarray]:
    """A sample, reduced. Volumes give three: each seen whole from the feet, from the front and from the side."""
    if not are_volumes(images):
        return [_reduced(images[:SAMPLE])]
    parts = (torch.tensor(part).movedim(-1, 1) / 255 for part in batches(images.take(slice(SAMPLE)), 4))
    seen = torch.cat([pictures_of(part, 1) for part in parts])  # with one slab a plane, the planes are its channels
    return [_reduced(plane) for plane in (255 * seen).round().byte().movedim(1, 0).numpy()]


def _reduced(images: np.ndarray) -> np.ndarray:
    pictures = (Image.fromarray(image.squeeze()) for image in images)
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


def _left_out(kernel: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each image's class as the others tell it, in closed form (Rifkin and Lippert 2007)."""
    targets = np.eye(labels.max() + 1)[labels]
    targets = (targets - targets.mean(0)) / np.sqrt(targets.mean(0) + 1e-9)
    inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(kernel)))
    return (targets - inverse @ targets / inverse.diagonal()[:, None]).argmax(1)
