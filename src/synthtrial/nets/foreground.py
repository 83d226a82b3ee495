"""Closing in on what stands out from an image's border, such as a lesion or a cell: `foreground: true`.

Nothing is fitted, and each image is treated alone. It is plain tensor arithmetic, so it exports with its network.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

GRID, BORDER = 32, 3
"""The foreground is looked for on so many cells a side, of which the outer ones are background."""
SPREADS = 2.6
"""The half side of the square, in standard deviations of the foreground's position. A disc's radius is two."""
LEAST = 0.3
"""The smallest square, as a share of the image's side."""


def close_in(images: Tensor) -> Tensor:
    """Each image's foreground, enlarged to the image's size."""
    with torch.autocast(images.device.type, enabled=False):  # bfloat16 cannot address every pixel
        centre, half = _square(images)
        return _sample(images, centre + half * _places(images, images.shape[-1]), "border")


def put_back(maps: Tensor, images: Tensor) -> Tensor:
    """Maps of the images' foregrounds, where those lie in the images. The rest is 0."""
    centre, half = _square(images)
    return _sample(maps, (_places(images, maps.shape[-1]) - centre) / half, "zeros")


def _square(images: Tensor) -> tuple[Tensor, Tensor]:
    """Its centre and half side, from the moments of how far each cell's colour lies from the border's."""
    small = F.avg_pool2d(F.interpolate(images.float(), (4 * GRID, 4 * GRID), mode="bilinear"), 4)
    places, cells = _places(images, GRID), (2, 3)
    border = (places.abs().amax(1, keepdim=True) > 1 - 2 * BORDER / GRID).float()
    background = (small * border).sum(cells, keepdim=True) / border.sum()
    # What was photographed is near the middle, and a neighbour at the edge should not draw the square away.
    apart = (small - background).square().sum(1, keepdim=True).sqrt() * (-places.square().sum(1, keepdim=True)).exp()
    weights = (apart - 0.35 * apart.amax(cells, keepdim=True)).relu() + 1e-5  # a blank image stays whole
    weights = weights / weights.sum(cells, keepdim=True)
    centre = (weights * places).sum(cells, keepdim=True)
    variance = (weights * (places - centre).square()).sum(cells, keepdim=True).amax(1, keepdim=True)
    half = (SPREADS * variance.sqrt()).clamp(LEAST, 1.0)
    return centre.maximum(half - 1).minimum(1 - half), half


def _places(like: Tensor, side: int) -> Tensor:
    """The x and y of each pixel's centre, from -1 to 1, as (1, 2, side, side)."""
    along = (2 * torch.arange(side, device=like.device) + 1) / side - 1
    return torch.stack(torch.meshgrid(along, along, indexing="xy"))[None]


def _sample(images: Tensor, places: Tensor, padding: str) -> Tensor:
    return F.grid_sample(images.float().contiguous(), places.movedim(1, -1), padding_mode=padding, align_corners=False)
