"""Each image's most similar references, whatever their rotation, mirroring, zoom, small shift and brightness.

Every reference is scored on a grid of poses, by coarse detail. The best few are then aligned exactly, first by coarse
and then by fine detail, whose correlation is the similarity.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows, batches
from synthtrial.core.files import are_volumes, projected
from synthtrial.quality.detail import COARSE, FINE, SIDE, Level, points, thumbnails

SHORTLIST = 16
CANDIDATES = 8
BATCH = 32
TILE = 512
"""Views of references in one product, so that its scores stay in the processor's cache."""


def _pose(degrees: float = 0, scale: float = 1, mirror: float = 1, x: float = 0, y: float = 0) -> list[list[float]]:
    cos, sin = scale * math.cos(math.radians(degrees)), scale * math.sin(math.radians(degrees))
    return [[cos * mirror, -sin, x], [sin * mirror, cos, y], [0, 0, 1]]


# The grid is every pair of one pose from each list, so that a few hundred views give thousands of poses.
_SHIFTS = (-2.5, 0, 2.5)
IMAGE_POSES = torch.tensor(
    [_pose(*each) for each in itertools.product(range(0, 360, 30), [1], [1, -1], *[_SHIFTS] * 2)]
)
REFERENCE_POSES = torch.tensor([_pose(*each) for each in itertools.product((-10, 0, 10), (0.8, 0.9, 1))])
_STENCIL = torch.tensor([_pose(), _pose(x=-0.5), _pose(x=0.5), _pose(y=-0.5), _pose(y=0.5)])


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
        self.fine, self.coarse = torch.empty(2, len(references), SIDE, SIDE)
        self.views = torch.empty(len(references), len(REFERENCE_POSES), len(points(COARSE.stride)))
        parts = (whole.split(BATCH) for whole in (self.fine, self.coarse, self.views))
        for batch, fine, coarse, views in zip(batches(references, BATCH), *parts, strict=True):
            grey = thumbnails(batch)
            fine[:], coarse[:] = FINE.detail(grey), COARSE.detail(grey)
            views[:] = COARSE.views(coarse, REFERENCE_POSES)

    def search(self, images: Rows | np.ndarray, barred: np.ndarray | None = None) -> Matches:
        """`barred`, as (images, references), marks pairs that must not match."""
        if are_volumes(images) and len(images):
            return self._search_volumes(images, barred)
        barred = np.broadcast_to(False if barred is None else barred, (len(images), len(self.fine)))
        count = min(CANDIDATES, len(self.fine))
        positions, similarities = [torch.empty(0, count, dtype=torch.long)], [torch.empty(0, count)]
        for batch, pairs in zip(batches(images, BATCH), batches(barred, BATCH), strict=True):
            grey, closed, each = thumbnails(batch), torch.tensor(pairs), torch.arange(len(batch))[:, None]
            coarse, fine = COARSE.detail(grey), FINE.detail(grey)
            position, poses = self._shortlist(coarse, closed)
            for level, maps, references, steps in ((COARSE, coarse, self.coarse, 1), (FINE, fine, self.fine, 2)):
                similarity, poses = align(level, maps, references[position], poses, steps)
                similarity, best = similarity.masked_fill(closed[each, position], -torch.inf).topk(count)
                position, poses = position[each, best], poses[each, best]
            positions.append(position)
            similarities.append(similarity.masked_fill(similarity.isinf(), torch.nan))
        return Matches(torch.cat(positions).numpy(), torch.cat(similarities).numpy())

    def _search_volumes(self, images: Rows | np.ndarray, barred: np.ndarray | None) -> Matches:
        """A reference is seen from the feet. Seen along each of its axes, a copy is found however its axes lie."""
        seen = [[projected(part.swapaxes(1, axis)) for axis in (1, 2, 3)] for part in batches(images, BATCH)]
        found = [self.search(np.concatenate(side), barred) for side in zip(*seen, strict=True)]
        positions, similarities = np.array([f.position for f in found]), np.array([f.similarity for f in found])
        best = np.nan_to_num(similarities[..., 0], nan=-1).argmax(0), np.arange(len(images))
        return Matches(positions[best], similarities[best])

    def _shortlist(self, coarse: Tensor, barred: Tensor) -> tuple[Tensor, Tensor]:
        """The references that score best on the grid of poses, and the pose of each."""
        # This product is nearly all of the arithmetic. Its rounding only affects who is shortlisted.
        kind = torch.bfloat16 if hardware.device().type == "cpu" and hardware.has_bf16() else torch.float32
        views = COARSE.views(coarse, IMAGE_POSES)
        rounded, tiles = views.to(kind), (tile.to(kind).T.contiguous() for tile in self.views.flatten(0, 1).split(TILE))
        scores = torch.cat([torch.stack([(own @ tile).amax(0) for own in rounded]) for tile in tiles], 1)
        scores, theirs = scores.float().unflatten(1, self.views.shape[:2]).max(2)
        position = scores.masked_fill(barred, -torch.inf).topk(min(SHORTLIST, len(self.views))).indices
        theirs = theirs.gather(1, position)
        ours = (self.views[position, theirs] @ views.mT).argmax(2)
        return position, REFERENCE_POSES[theirs] @ IMAGE_POSES.inverse()[ours]


def align(level: Level, maps: Tensor, references: Tensor, poses: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Each map's correlation with its row of `references` after Gauss-Newton steps from `poses`, and the new poses.

    The steps are inverse compositional (Baker and Matthews 2004), so one Jacobian serves all of a map's references.
    """
    template, left, right, above, below = level.sample(maps, _STENCIL).unbind(1)
    length = template.norm(dim=-1)[:, None, None].clamp(min=1)
    template = template[..., None] / length
    slopes = torch.stack([right - left, below - above], 1)
    jacobian = (slopes[:, :, None] * points(level.stride).T).flatten(1, 2) / length
    jacobian = jacobian - jacobian @ template @ template.mT  # a change of contrast is no change of pose
    hessian = jacobian @ jacobian.mT
    damping = torch.diag_embed(0.01 * hessian.diagonal(dim1=1, dim2=2) + 1e-6)
    solver = torch.linalg.solve(hessian + damping, jacobian).mT

    def seen_from(poses: Tensor) -> Tensor:
        return level.views(references.flatten(0, 1), poses.reshape(-1, 1, 3, 3)).view(*poses.shape[:2], -1)

    for _ in range(steps):
        views = seen_from(poses)
        change = views @ solver / (views @ template).clamp(min=0.5)
        poses = poses @ (torch.eye(3) - F.pad(change.unflatten(-1, (2, 3)), (0, 0, 0, 1)))
    return (seen_from(poses) @ template)[..., 0].clamp(-1, 1), poses
