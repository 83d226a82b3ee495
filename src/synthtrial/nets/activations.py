"""Training a transformer's last blocks on the stored output of its fixed ones: `cached: true`."""

from typing import Any

import numpy as np
import torch
from timm.models import VisionTransformer
from torch import Tensor

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows, batches
from synthtrial.core.design import rank_in_class
from synthtrial.core.errors import UserError
from synthtrial.core.files import are_volumes
from synthtrial.nets.augment import augment
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.params import Recipe


class Activations:
    """What enters the first trained block, for every batch of a plan. An image takes its views in turn."""

    def __init__(self, backbone: Backbone, images: Rows, plan: np.ndarray, recipe: Recipe, *, augmented: bool) -> None:
        if not isinstance(body := backbone.body, VisionTransformer) or are_volumes(images):
            raise UserError(f"cached is for 2D images and timm's plain transformers, which '{backbone.title}' is not.")
        fixed = sum(not any(weights.requires_grad for weights in block.parameters()) for block in body.blocks)
        if not fixed:
            raise UserError(f"cached needs pretrained blocks that stay fixed. Raise freeze for '{backbone.title}'.")
        self.body, self.trained = body, body.blocks[fixed:]
        turn = rank_in_class(plan.ravel()) % (1 + recipe.views * augmented)
        wanted, rows = np.unique(np.column_stack([turn, plan.ravel()]), axis=0, return_inverse=True)
        self.rows = rows.reshape(plan.shape)

        def entering(views: np.ndarray) -> np.ndarray:
            batch = hardware.to_device(images[views[:, 1]])
            varied = torch.from_numpy(views[:, 0] > 0).to(batch.device).view(-1, 1, 1, 1)
            batch = backbone.prepare(torch.where(varied, augment(batch, recipe.augmentation), batch))
            found: Any = body.forward_intermediates(
                batch,
                [fixed - 1],
                return_prefix_tokens=True,
                stop_early=True,
                output_fmt="NLC",
                intermediates_only=True,
            )
            ((patches, prefix),) = found
            return torch.cat([patches] if prefix is None else [prefix, patches], 1).half().cpu().numpy()

        with torch.no_grad(), hardware.autocast():
            self.stored = np.concatenate([hardware.in_parts(entering, part) for part in batches(wanted, recipe.batch)])

    def batch(self, step: int) -> Tensor:
        return torch.from_numpy(self.stored[self.rows[step]]).to(hardware.device(), torch.float32)

    def features(self, tokens: Tensor) -> Tensor:
        """As the whole backbone would give them."""
        return self.body.forward_head(self.body.norm(self.trained(tokens)))
