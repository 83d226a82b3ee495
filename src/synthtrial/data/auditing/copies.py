"""Finding images that copy one another: exactly, or resized and saved again.

Two chests or two retinas agree in their coarse layout, so layout only proposes pairs, through a k-d tree that keeps
the search far from quadratic. A pair is a copy when its fine detail agrees too, all over the picture, and far better
than either image agrees with its other look-alikes (the ratio test of Lowe 2004).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn, idctn
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

from synthtrial.data.decoding.decode import THUMBNAIL
from synthtrial.data.decoding.store import Picture

Pairs = NDArray[np.intp]
"""(pairs, 2) places in a list of pictures."""

_FREQUENCY = np.hypot(*np.indices((THUMBNAIL, THUMBNAIL))).astype(np.float32)
"""Half-cycles across the picture, for each cosine coefficient."""
_LAYOUT = (_FREQUENCY > 0) & (_FREQUENCY <= 4.5)
_LAYOUT_AGREES = 0.99
_AXES, _NEIGHBOURS, _ALWAYS_TRIED = 8, 8, 2
_CERTAIN, _POSSIBLE, _RATIO = 0.98, 0.85, 0.2
"""Between the two agreements, a copy may lack this share of the agreement that look-alikes lack."""
_NOISE = 1.0
"""Grey levels of detail that saving again may add or remove."""
_CHUNK = 32  # thumbnails at a time: few enough to stay in the processor's cache


def find_copies(pictures: Sequence[Picture]) -> tuple[Pairs, Pairs]:
    """The exact copies and the near copies: enough pairs to connect each family, not every pair within it."""
    first: dict[bytes, int] = {}
    exact = [(first[p.digest], place) for place, p in enumerate(pictures) if first.setdefault(p.digest, place) != place]
    distinct = np.array(list(first.values()), np.intp)
    return np.array(exact, np.intp).reshape(-1, 2), distinct[_near([pictures[place] for place in distinct])]


def _near(pictures: list[Picture]) -> Pairs:
    places, layouts = _layouts(pictures)
    if len(places) < 2:
        return np.empty((0, 2), np.intp)
    alike, close = _look_alikes(layouts)
    alike = places[alike]

    def compare(rows: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        return _agreement(pictures, np.stack([places[rows], alike[rows, ranks]], axis=1))

    # A copy is among an image's very nearest, so farther ones are tried only while the nearer could be copies.
    scores = np.zeros(alike.shape)
    for rank in range(alike.shape[1]):
        rows = np.flatnonzero(close[:, rank] & (rank < _ALWAYS_TRIED or scores[:, rank - 1] >= _POSSIBLE))
        scores[rows, rank] = compare(rows, np.full(len(rows), rank))

    doubtful = np.flatnonzero(((scores >= _POSSIBLE) & (scores < _CERTAIN)).any(axis=1))
    row, ranks = np.nonzero(scores[doubtful] == 0)
    others = scores[doubtful]
    others[row, ranks] = compare(doubtful[row], ranks)
    usual = np.zeros(len(pictures))
    usual[places[doubtful]] = np.median(others, axis=1)
    needed = np.clip(1 - _RATIO * (1 - np.maximum(usual[places, None], usual[alike])), _POSSIBLE, _CERTAIN)
    rows, ranks = np.nonzero(scores >= needed)
    return np.stack([places[rows], alike[rows, ranks]], axis=1)


def _look_alikes(layouts: np.ndarray) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """For each layout, the most similar others in order, and whether each is close enough to be a copy.

    A k-d tree is only fast in few dimensions, so it searches the principal axes and all of them rank what it finds.
    The search is approximate, but misses no image that is three times nearer than the last one it returns.
    """
    points = layouts @ np.linalg.eigh(np.cov(layouts.T))[1][:, -_AXES:]
    found = KDTree(points).query(points, min(2 * _NEIGHBOURS + 1, len(points)), eps=2, workers=-1)[1]
    similarity = np.column_stack([(layouts * layouts[column]).sum(axis=1) for column in found.T])
    similarity[found == np.arange(len(found))[:, None]] = -np.inf
    best = np.argsort(-similarity, axis=1, kind="stable")[:, : min(_NEIGHBOURS, len(found) - 1)]
    return np.take_along_axis(found, best, 1), np.take_along_axis(similarity, best, 1) >= _LAYOUT_AGREES


def _cosines(pictures: Sequence[Picture]) -> NDArray[np.float32]:
    return dctn(np.stack([picture.thumbnail for picture in pictures]).astype(np.float32), axes=(1, 2), norm="ortho")


def _layouts(pictures: list[Picture]) -> tuple[NDArray[np.intp], np.ndarray]:
    """The pictures that are not blank, and their coarsest cosines as unit vectors."""
    chunks = (_cosines(pictures[start : start + _CHUNK]) for start in range(0, len(pictures), _CHUNK))
    layouts = np.concatenate([cosines[:, _LAYOUT] * _FREQUENCY[_LAYOUT] for cosines in chunks])
    lengths = np.linalg.norm(layouts, axis=1)
    places = np.flatnonzero(lengths > 1)
    return places, layouts[places] / lengths[places, None]


def _agreement(pictures: list[Picture], pairs: Pairs) -> np.ndarray:
    """For each pair, the correlation of the finest detail that the smaller of the two holds well."""
    scores = np.empty(len(pairs))
    for start in range(0, len(pairs), _CHUNK):
        ends = [[pictures[place] for place in places] for places in pairs[start : start + _CHUNK].T]
        sides = np.min([[min(picture.width, picture.height) for picture in end] for end in ends], axis=0)
        finest = np.clip(sides / 2, 6, THUMBNAIL / 2)[:, None, None]
        band = (finest / 3 <= _FREQUENCY) & (finest >= _FREQUENCY)
        a, b = (idctn(_cosines(end) * band, axes=(1, 2), norm="ortho") for end in ends)
        # Every region counts alike, or a shared frame, caption or rim would outweigh different anatomy.
        energy = (a * a + b * b) / 2
        weight = 1 / (uniform_filter(energy, (1, 9, 9)) + _NOISE**2)
        scores[start : start + _CHUNK] = (weight * a * b).sum(axis=(1, 2)) / ((weight * energy).sum(axis=(1, 2)) + 1e-6)
    return scores
