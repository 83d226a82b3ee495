"""Square boxes (left, top, right, bottom), as shares of the image's side."""

import numpy as np
import scipy  # it loads a submodule on first use, which a model without a segmenter never comes to
from PIL import Image

from synthtrial.core.files import channels_of, side_of

Box = tuple[float, float, float, float]
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)


def cut(image: np.ndarray, box: Box, side: int) -> np.ndarray:
    """The box's content, resampled once to (side, side, channels). A volume's depth is cut as its width is."""
    if image.ndim == 4:
        # Resampling the identity gives the weights along one axis.
        voxels, identity = len(image), Image.fromarray(np.eye(len(image), dtype=np.float32))
        ends = (0, box[0] * voxels, voxels, box[2] * voxels)
        weights = np.asarray(identity.resize((voxels, side), Image.Resampling.BICUBIC, ends))
        cube = np.tensordot(weights, weights @ image[..., 0] @ weights.T, 1)
        return np.rint(cube).clip(0, 255).astype(np.uint8)[..., None]
    picture = Image.fromarray(image.squeeze(-1) if channels_of(image) == 1 else image)
    left, top, right, bottom = np.clip(box, 0, 1) * side_of(image)
    resized = picture.resize((side, side), Image.Resampling.BICUBIC, (left, top, right, bottom))
    return np.atleast_3d(np.asarray(resized))


def largest_region(mask: np.ndarray) -> np.ndarray:
    """The largest connected part of a boolean mask, without holes. Stray specks would stretch its box."""
    parts, count = scipy.ndimage.label(mask)
    return scipy.ndimage.binary_fill_holes(parts == np.bincount(parts.ravel())[1:].argmax() + 1) if count else mask


def square_around(mask: np.ndarray, scale: float) -> Box:
    """A square of `scale` times the region's diameter, moved inside the image. The whole image if the mask is empty."""
    rows, columns = np.nonzero(mask)
    if not len(rows):
        return WHOLE
    low = np.array([columns.min(), rows.min()]) / len(mask)
    high = np.array([columns.max() + 1, rows.max() + 1]) / len(mask)
    side = min(1.0, scale * (high - low).max())
    left, top = np.clip((low + high - side) / 2, 0, 1 - side).tolist()
    return left, top, left + side, top + side


def holds(box: Box, mask: np.ndarray) -> bool:
    """Whether every pixel of the region lies in the box."""
    centres = (np.argwhere(mask)[:, ::-1] + 0.5) / len(mask)
    return bool(((centres >= box[:2]) & (centres <= box[2:])).all())


def dice(found: np.ndarray, true: np.ndarray) -> float:
    total = found.sum() + true.sum()
    return float(2 * (found & true).sum() / total) if total else 1.0
