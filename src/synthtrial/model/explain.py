"""Grad-CAM heat maps (Selvaraju et al. 2017): where the members that answered found the label."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from matplotlib import colormaps
from PIL import Image
from pytorch_grad_cam import GradCAM
from torch import Tensor, nn

from synthtrial.compute import hardware
from synthtrial.core.errors import UserError
from synthtrial.core.files import are_volumes
from synthtrial.core.terminal import progress
from synthtrial.data.auditing.dump import unique_name
from synthtrial.data.finding.entries import Entry
from synthtrial.data.finding.walk import origin_of, stem
from synthtrial.model.explain_volumes import occlusion_map, write_map
from synthtrial.model.inputs import Case, name_of, stored_volume
from synthtrial.model.manifest import Manifest
from synthtrial.model.systems import System
from synthtrial.nets.backbones import Backbone, resize
from synthtrial.nets.foreground import put_back
from synthtrial.nets.pooling import stages, trace

BATCH = 8
LEAST_GRID = 4
"""A network's last maps may be 2 cells wide, which locates nothing."""
LEAST_SIDE = 256
BEFORE_ATTENTION = ("norm1", "ln_1", "layernorm_before")


class Explained(Protocol):
    """The part of `Model` that heat maps need."""

    manifest: Manifest
    systems: list[System]

    def read(self, images: Sequence[Case]) -> tuple[np.ndarray, list[int], list[str]]: ...
    def answer(self, crops: np.ndarray) -> Any: ...


def write_heat_maps(model: Explained, images: list[Case], labels: np.ndarray, folder: Path) -> list[str]:
    """A PNG for each image that has a label and can be read, with its crop and heat map. Returns their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths, taken = [""] * len(images), set[str]()
    with progress() as bar:
        for start in bar.track(range(0, len(images), BATCH), description="Heat maps"):
            crops, read, _ = model.read(images[start : start + BATCH])
            at = start + np.array(read, int)
            crops, rows = crops[labels[at] >= 0], at[labels[at] >= 0].tolist()
            for row, crop, heat in zip(rows, crops, heat_maps(model, crops, labels[rows]) if rows else [], strict=True):
                name = stem(origin_of(Path(name_of(case := images[row], row)).name))[:200]
                file = folder / f"{unique_name(name, taken)}.png"
                if isinstance(case, Entry):
                    write_map(file, crop, heat, stored_volume(model.manifest, case), model.manifest.box)
                else:
                    _picture(crop, heat).save(file)
                paths[row] = str(file)
    return paths


def heat_maps(model: Explained, crops: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """From 0 to 1, for each pixel or voxel. A member counts by its share of the answer and its belief in the label."""
    if are_volumes(crops):

        def chances(volumes: np.ndarray) -> np.ndarray:
            return model.answer(volumes).by_run[: len(model.systems)].mean(0)

        return np.stack([occlusion_map(chances, *case) for case in zip(crops, labels, strict=True)])
    heads: dict[Backbone, list[tuple[nn.Module, np.ndarray]]] = {}
    for system, answering in zip(model.systems, model.answer(crops).answering, strict=True):
        for member, share in zip(system.members.values(), answering / answering.sum(0), strict=True):
            if share.any():
                heads.setdefault(member.backbone, []).append((member.head, share))
    images, total = hardware.to_device(crops), np.zeros(crops.shape[:-1])
    for backbone, own in heads.items():
        evidence = _Evidence(backbone, own, labels)
        layer, as_grid = _target(backbone, images[:1])
        # Gradients start at this layer, so the frozen ones before it keep nothing for a backward pass.
        start = layer.register_forward_hook(
            lambda layer, inputs, output: output.detach().requires_grad_().clone(), prepend=True
        )
        try:
            with GradCAM(evidence, [layer], as_grid) as cam, torch.enable_grad():
                heat = cam(images, [torch.sum] * len(crops))
        finally:
            start.remove()
        if backbone.foreground:
            heat = put_back(hardware.to_device(heat)[:, None], resize(images, backbone.size))[:, 0].cpu().numpy()
        total += heat * evidence.belief[:, None, None]
    return total / total.max((1, 2), keepdims=True).clip(1e-9)


class _Evidence(nn.Module):
    """The label's log odds, summed over the heads on one backbone."""

    def __init__(self, backbone: Backbone, heads: list[tuple[nn.Module, np.ndarray]], labels: np.ndarray) -> None:
        super().__init__()
        self.backbone, self.heads, self.labels = backbone, heads, labels
        self.belief = np.zeros(len(labels))

    def forward(self, images: Tensor) -> Tensor:
        features, odds = self.backbone(images), []
        for head, share in self.heads:
            logits = head(features)
            own = torch.tensor(self.labels[:, None] == np.array(head.parents), device=logits.device)
            odd = logits.masked_fill(~own, -torch.inf).logsumexp(1) - logits.masked_fill(own, -torch.inf).logsumexp(1)
            odds.append(odd * torch.from_numpy(share).to(odd.dtype).to(odd.device))
            self.belief += share * odd.detach().sigmoid().cpu().numpy()
        return torch.stack(odds, 1)


def _target(backbone: Backbone, image: Tensor) -> tuple[nn.Module, Callable[[Tensor], Tensor]]:
    """The layer to look at, and what makes its output (image, channel, row, column)."""
    traced = trace(backbone.body, lambda: backbone(image))
    # After a transformer's last attention only the class token matters, so the patches are read just before it.
    if tokens := [one.layer for one in traced if one.name.endswith(BEFORE_ATTENTION) and _are_patches(one.shape)]:
        return tokens[-1], _patches
    if not (grids := [one for one in stages(traced) if len(one.shape) == 4 and one.shape[2] in one.shape[1::2]]):
        raise UserError(f"'{backbone.name}' has no layer with a map of the image, so it gives no heat map.")
    grid = next((one for one in reversed(grids) if one.shape[2] >= LEAST_GRID), grids[0])
    return grid.layer, (lambda maps: maps) if grid.shape[2] == grid.shape[3] else (lambda maps: maps.movedim(-1, 1))


def _are_patches(shape: tuple[int, ...]) -> bool:
    """A square of patches, after at most a class token, a distillation token and four registers."""
    side = math.isqrt(shape[1]) if len(shape) == 3 else 0
    return side >= LEAST_GRID and shape[1] - side**2 <= 6


def _patches(tokens: Tensor) -> Tensor:
    side = math.isqrt(tokens.shape[1])
    return tokens[:, -side * side :].unflatten(1, (side, side)).movedim(-1, 1)


def _picture(crop: np.ndarray, heat: np.ndarray) -> Image.Image:
    size = (max(len(crop), LEAST_SIDE),) * 2
    plain = Image.fromarray(crop.squeeze(-1) if crop.shape[-1] == 1 else crop).resize(size, Image.Resampling.BICUBIC)
    heat = np.asarray(Image.fromarray(heat.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
    grey, opacity = np.asarray(plain.convert("L"))[..., None], 0.2 + 0.45 * heat[..., None]
    overlay = (1 - opacity) * grey + opacity * 255 * colormaps["turbo"](heat)[..., :3]
    return Image.fromarray(np.hstack([np.asarray(plain.convert("RGB")), overlay.astype(np.uint8)]))
