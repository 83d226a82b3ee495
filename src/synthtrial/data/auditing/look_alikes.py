"""For each thumbnail, the others whose coarse layout is most like it, however they are mirrored, turned or trimmed."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.spatial import KDTree

from synthtrial.data.auditing.thumbnails import TURNS, detail, turned

_GRID = np.linspace(0.23, 0.77, 10)
"""A layout is taken from the middle, which trimming moves least and where frames and rims do not reach."""
_TRIMS = 0.03 * np.vstack([np.zeros(4), np.eye(4), -np.eye(4)])
"""Shares of the top, bottom, left and right: none, then each side cut, then each side extended."""
_AXES, _FOUND, _KEPT = 16, 64, 32
_CHUNK = 64  # thumbnails at a time: few enough to stay in the processor's cache


def look_alikes(thumbnails: list[NDArray[np.uint8]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their places, turns and distances: a row a thumbnail, nearest first.

    An approximate search of a k-d tree keeps the time far from quadratic. The tree is only fast in few dimensions, so
    what it finds is ranked again: by the share of its layout that no trimming of the thumbnail explains (the tangent
    distance of Simard et al. 1993).
    """
    count = len(thumbnails)
    chunks = [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]
    layouts = np.concatenate([_layouts(thumbnails[chunk], _TRIMS[:1]) for chunk in chunks])
    squares = layouts.reshape(count, len(_GRID), len(_GRID))
    every = np.stack([turned(squares, turn) for turn in range(TURNS)], axis=1).reshape(count * TURNS, -1)
    axes = _steady_axes(thumbnails[:: 1 + count // 1000])
    tree = KDTree(every @ axes, balanced_tree=False)
    found = tree.query(layouts[:, 0] @ axes, min(_FOUND, len(every)), eps=3, workers=-1)[1]
    distance = np.empty(found.shape, np.float32)
    for chunk in chunks:
        span = np.linalg.qr(_layouts(thumbnails[chunk], _TRIMS).mT)[0]
        distance[chunk] = 1 - ((every[found[chunk]] @ span) ** 2).sum(axis=2)
    distance[found // TURNS == np.arange(count)[:, None]] = np.inf
    best = np.argsort(distance, axis=1, kind="stable")[:, : min(_KEPT, found.shape[1] - TURNS)]
    places, turns = np.divmod(np.take_along_axis(found, best, 1), TURNS)
    return places, turns, np.take_along_axis(distance, best, 1)


def _layouts(thumbnails: list[NDArray[np.uint8]], trims: np.ndarray) -> NDArray[np.float32]:
    """(thumbnails, trims, values): unit vectors, or almost nothing where the middle is blank."""
    stack = np.array(thumbnails, np.float32)
    grids = trims[:, ::2, None] * (1 - _GRID) + (1 - trims[:, 1::2, None]) * _GRID
    layouts = np.stack([detail(stack, down, across, 2).reshape(len(stack), -1) for down, across in grids], axis=1)
    return layouts / np.maximum(np.linalg.norm(layouts, axis=2, keepdims=True), 0.1)


def _steady_axes(sample: list[NDArray[np.uint8]]) -> NDArray[np.float32]:
    """Fisher's discriminants: the directions in which layouts differ most from others and least when trimmed."""
    layouts = _layouts(sample, _TRIMS)
    within = np.cov(np.concatenate(layouts[:, 1:] - layouts[:, :1]).T)
    within += (0.1 * within.diagonal().mean() + 1e-8) * np.eye(len(within))
    return eigh(np.cov(layouts[:, 0].T), within)[1][:, -_AXES:].astype(np.float32)
