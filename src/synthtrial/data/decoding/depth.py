"""What all decoders share: the limit on pixels, and the way from more than 8 bits to 8."""

import numpy as np
from numpy.typing import NDArray

MAX_PIXELS = 200_000_000


class Unreadable(Exception):
    """Why one file cannot be read. The caller names the file."""


def require_within_limit(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Unreadable(f"{width}×{height} is over the limit of {MAX_PIXELS:,} pixels; reduce it or cut it into tiles")


def scale(values: np.ndarray, black: float, white: float) -> NDArray[np.uint8]:
    levels = (values.astype(np.float32) - np.float32(black)) * np.float32(255 / ((white - black) or 1))
    return np.rint(levels.clip(0, 255)).astype(np.uint8)


def to_eight_bits(values: np.ndarray) -> tuple[NDArray[np.uint8], int]:
    """The picture, and the depth taken for it: the least of 8, 12 and 16 bits that holds its brightest pixel.

    Files do not say how many of their 16 bits are in use. Stretching each image to its own range would erase
    brightness, so that is left for values that fit no depth.
    """
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise Unreadable("some pixels are NaN or infinite")
    if values.dtype.kind in "fb" and low >= 0 and high <= 1:
        return scale(values, 0, 1), 0
    for bits in (8, 12, 16):
        if low >= 0 and high < 2**bits:
            return scale(values, 0, 2**bits - 1), bits
    return scale(values, low, high), 0
