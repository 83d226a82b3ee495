"""Turning, filtering and aligning thumbnails."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from synthtrial.data.decoding.decode import THUMBNAIL

TURNS = 8
"""The symmetries of a square: four quarter turns, each with and without mirroring."""
_STEPS = 32 * THUMBNAIL
"""Places across a thumbnail at which it can be sampled."""


def turned(squares: np.ndarray, turn: int) -> np.ndarray:
    squares = squares[..., :: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]
    return squares.mT if turn & 4 else squares


def detail(thumbnails: np.ndarray, down: np.ndarray, across: np.ndarray, sigma: float) -> NDArray[np.float32]:
    """A difference of Gaussians, of `sigma` pixels and twice that, sampled on a grid of places from 0 to 1."""
    rows, columns = (np.rint(places.clip(0, 1) * _STEPS).astype(np.intp) for places in (down, across))
    fine, coarse = (blur[rows] @ thumbnails @ blur[columns].T for blur in (gaussians(sigma), gaussians(2 * sigma)))
    return fine - coarse


@cache
def gaussians(sigma: float, pixels: int = THUMBNAIL, places: int = _STEPS + 1) -> NDArray[np.float32]:
    """For evenly spaced places, the weight of each pixel. The tails are cut off: denormal numbers are slow."""
    gaps = np.linspace(-0.5, pixels - 0.5, places)[:, None] - np.arange(pixels)
    return softmax(-0.5 * (gaps / sigma) ** 2, axis=1).round(8).astype(np.float32)


def overlap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The part that both show, after shifting and stretching the other to fit (Lucas and Kanade 1981)."""
    one, other = one.astype(np.float32), other.astype(np.float32)
    grid, step = np.linspace(0.12, 0.88, 20), 4 / _STEPS
    basis = np.stack([1 - grid, grid])
    edges = whole = np.array([[0.0, 1], [0, 1]])  # where the top, bottom, left and right of one lie in the other
    for sigma in (3, 1.5):
        target = detail(one, grid, grid, sigma)
        down = (detail(one, grid + step, grid, sigma) - target) / step
        across = (detail(one, grid, grid + step, sigma) - target) / step
        slopes = np.array([*(down * basis[:, :, None]), *(across * basis[:, None]), target]).reshape(5, -1)
        solver = np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(5), slopes)
        for _ in range(2):
            *error, gain = solver @ detail(other, edges[0] @ basis, edges[1] @ basis, sigma).ravel()
            edges = np.clip(edges - np.reshape(error, (2, 2)) / max(gain, 0.3), whole - 0.12, whole + 0.12)
    shared = edges.clip(0, 1)
    return np.stack([_cut(one, (shared - edges[:, :1]) / np.diff(edges)), _cut(other, shared)])


def _cut(thumbnail: np.ndarray, edges: np.ndarray) -> np.ndarray:
    places = edges[:, :1] + np.diff(edges) * (np.arange(THUMBNAIL) + 0.5) / THUMBNAIL
    down, across = gaussians(0.5)[np.rint(places * _STEPS).astype(np.intp)]
    return down @ thumbnail @ across.T
