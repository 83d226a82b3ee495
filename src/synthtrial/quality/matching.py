"""Each image's most similar references, whatever their flip, small shift and brightness.

Images are compared by their detail: band-passed grey thumbnails with even local contrast. An encoder's features are
made to ignore just the detail that tells one patient from another, so none is used here.
"""

import functools
from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor
from torch.nn import functional as F

from synthtrial.compute.rows import Rows, batches
from synthtrial.nets.backbones import resize

SIDE = 48
TRIM = 3
"""Thumbnail pixels cut from each edge before anything else, because a shift fills the border with anything."""
REACH = 4
"""The largest shift, in thumbnail pixels: 7% of the image."""
BAND = (0.9, 2.0)
COARSE_BAND = (1.6, 4.0)
COARSE_STRIDE = 3
CANDIDATES = 12
FLIPS = ((), (-1,), (-2,), (-2, -1))
BATCH = 32
REFERENCES = 1024
"""Scored at a time, which bounds the memory."""


@dataclass(frozen=True)
class Matches:
    """For each image, its closest references as (images, candidates), the closest first."""

    position: np.ndarray
    similarity: np.ndarray
    """A correlation. NaN where too few references were allowed."""


class Index:
    """Reference images, prepared once for any number of searches."""

    def __init__(self, references: Rows | np.ndarray) -> None:
        # Filled in place: small tensors kept between each batch's large ones would leave the heap full of holes.
        inner = SIDE - 2 * REACH
        self.fine, self.coarse = (torch.empty(len(references), n, n) for n in (inner, -(-inner // COARSE_STRIDE)))
        for batch, fine, coarse in zip(
            batches(references, BATCH), self.fine.split(BATCH), self.coarse.split(BATCH), strict=True
        ):
            grey = _thumbnails(batch)
            fine[:] = _unit(_inner(_detail(grey, BAND)))
            coarse[:] = _unit(_inner(_detail(grey, COARSE_BAND))[:, ::COARSE_STRIDE, ::COARSE_STRIDE])

    def search(self, images: Rows | np.ndarray, barred: np.ndarray | None = None) -> Matches:
        """`barred`, as (images, references), marks pairs that must not match."""
        allowed = np.broadcast_to(True if barred is None else ~barred, (len(images), len(self.fine)))
        count = min(CANDIDATES, len(self.fine))
        positions, similarities = [torch.empty(0, count, dtype=torch.long)], [torch.empty(0, count)]
        for batch, open_pairs in zip(batches(images, BATCH), batches(allowed, BATCH), strict=True):
            grey = _thumbnails(batch)
            rough, position, flip = self._shortlist(grey, torch.tensor(open_pairs), count)
            similarity = self._compare(grey, position, flip).masked_fill(rough.isinf(), -torch.inf)
            similarity, order = similarity.sort(dim=1, descending=True, stable=True)
            positions.append(position.gather(1, order))
            similarities.append(similarity.masked_fill(similarity.isinf(), torch.nan))
        return Matches(torch.cat(positions).numpy(), torch.cat(similarities).numpy())

    def _shortlist(self, grey: Tensor, allowed: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Score every reference roughly, by matrix products. Gives the best few: score, position and flip."""
        inner = SIDE - 2 * REACH
        detail = _flips(_detail(grey, COARSE_BAND))
        shifted = detail.unfold(2, inner, 2).unfold(3, inner, 2)  # every second shift, zero among them
        views = _unit(shifted[..., ::COARSE_STRIDE, ::COARSE_STRIDE]).flatten(2, 3).flatten(-2)
        scores = torch.cat([(views @ part.T).amax(2) for part in self.coarse.flatten(1).split(REFERENCES)], -1)
        rough, position = scores.amax(1).masked_fill(~allowed, -torch.inf).topk(count)
        return rough, position, scores.take_along_dim(position[:, None], 2).argmax(1)

    def _compare(self, grey: Tensor, position: Tensor, flip: Tensor) -> Tensor:
        """The normalised cross-correlation with each candidate, at its best shift."""
        views = _flips(_detail(grey, BAND))
        chosen = torch.arange(len(grey))[:, None], flip
        spectra = torch.fft.rfft2(views)[chosen] * torch.fft.rfft2(self.fine[position], (SIDE, SIDE)).conj()
        shifts = 2 * REACH + 1
        products = torch.fft.irfft2(spectra)[..., :shifts, :shifts]
        window = torch.ones(SIDE, SIDE).triu().tril(SIDE - shifts)[:shifts]
        lengths = (window @ views.square() @ window.T).sqrt().clamp(min=1e-6)
        return (products / lengths[chosen]).amax((-2, -1)).clamp(-1, 1)


def _thumbnails(images: np.ndarray) -> Tensor:
    channels = images.shape[-1]
    grey = torch.from_numpy(images.astype(np.float32)) @ torch.full((channels,), 1 / (255 * channels))
    return resize(grey[:, None], SIDE + 2 * TRIM)[:, 0, TRIM:-TRIM, TRIM:-TRIM]


def _detail(grey: Tensor, band: tuple[float, float]) -> Tensor:
    """A difference of Gaussians over its local strength, so that no frame, label or bright edge decides a match."""
    detail = _blur(grey, band[0]) - _blur(grey, band[1])
    energy = detail.square()
    # The two added terms keep flat regions, and flat images, from having their noise raised to full strength.
    return detail / (_blur(energy, band[1]) + 0.05 * energy.mean((-2, -1), keepdim=True) + 1e-8).sqrt()


def _blur(maps: Tensor, sigma: float) -> Tensor:
    return _kernel(sigma) @ maps @ _kernel(sigma).T


@functools.cache
def _kernel(sigma: float) -> Tensor:
    return torch.from_numpy(gaussian_filter1d(np.eye(SIDE, dtype=np.float32), sigma, axis=0))


def _flips(maps: Tensor) -> Tensor:
    return torch.stack([maps.flip(axes) for axes in FLIPS], 1)


def _inner(maps: Tensor) -> Tensor:
    return maps[..., REACH:-REACH, REACH:-REACH]


def _unit(maps: Tensor) -> Tensor:
    return F.normalize(maps.flatten(-2), dim=-1, eps=1).view(maps.shape)
