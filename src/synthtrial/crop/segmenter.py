"""DeepLabV3+ (Chen et al. 2018), used twice an image: on the whole picture, then close up on what it found.

An optic disc is about 20 pixels wide at a size that a laptop can train, too few to outline it. The second look gives
the outline at the cost of a small network.
"""

from pathlib import Path

import numpy as np
import segmentation_models_pytorch as smp
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.errors import UserError
from synthtrial.core.files import side_of
from synthtrial.crop.boxes import WHOLE, Box, cut, largest_region, square_around
from synthtrial.crop.params import SegmenterParams
from synthtrial.nets.augment import recolour, warp
from synthtrial.nets.backbones import weights_of
from synthtrial.nets.gradients import MeanLoss
from synthtrial.nets.inference import apply
from synthtrial.nets.loop import Objective, Phase, place, train
from synthtrial.nets.params import Augmentation
from synthtrial.nets.sampling import cycle
from synthtrial.nets.weights import load_weights, save_weights

CLOSE_UP = 2.2
"""The side of the second look, in diameters of the region."""


class Segmenter(nn.Module):
    def __init__(self, params: SegmenterParams, *, pretrained: bool) -> None:
        super().__init__()
        self.params = params
        name = params.backbone.removeprefix("random:")
        with weights_of(params.backbone):
            self.network = smp.DeepLabV3Plus(
                f"tu-{name}",
                encoder_weights=(pretrained and name == params.backbone) or None,
                decoder_channels=params.width,
                decoder_atrous_rates=(1, 2, 4),  # the paper's rates are for feature maps far wider than these
            )
        place(self)

    def forward(self, images: Tensor) -> Tensor:
        return self.network(((images - 0.45) / 0.225).expand(-1, 3, -1, -1))

    def find(self, images: np.ndarray) -> np.ndarray:
        """Boolean masks, at the images' own resolution."""
        rough = self._look(images, [WHOLE] * len(images))
        close = self._look(images, [square_around(mask, CLOSE_UP) for mask in rough])
        return np.stack([second if second.any() else first for first, second in zip(rough, close, strict=True)])

    def _look(self, images: np.ndarray, boxes: list[Box]) -> np.ndarray:
        size, side = self.params.size, side_of(images)
        logits = apply(self.eval(), np.stack([cut(image, box, size) for image, box in zip(images, boxes, strict=True)]))
        masks = np.zeros(images.shape[:3], bool)
        for mask, logit, box in zip(masks, logits[:, 0], boxes, strict=True):
            left, top, right, bottom = np.round(np.multiply(box, side)).astype(int)
            enlarged = Image.fromarray(logit).resize((right - left, bottom - top), Image.Resampling.BILINEAR)
            mask[top:bottom, left:right] = largest_region(np.asarray(enlarged) > 0)
        return masks

    @classmethod
    def load(cls, path: Path) -> Segmenter:
        state, description = load_weights(path)
        if "segmenter" not in description:
            raise UserError(
                f"{path} is not a segmenter. The crop stage of a study with crop.method: segment writes one."
            )
        segmenter = cls(SegmenterParams(**description["segmenter"]), pretrained=False)
        segmenter.load_state_dict(state)
        return segmenter


def fit_segmenter(out: Path, params: SegmenterParams, images: Rows, masks: Rows) -> None:
    """A job: `segmenter.safetensors`. Half of what it sees are whole images, and half close-ups."""
    views = []
    for position in range(len(images)):
        image, mask = images[position : position + 1][0], masks[position : position + 1][0]
        for box in (WHOLE, square_around(mask[..., 0], 1.1 * CLOSE_UP)):
            views.append(np.dstack([cut(image, box, params.size), cut(mask * 255, box, params.size)]))
    stacked = np.stack(views)
    plan = cycle(np.arange(len(stacked)), params.steps * params.batch, np.random.default_rng(torch.initial_seed()))
    segmenter = Segmenter(params, pretrained=True).train()
    augmentation = Augmentation(rotation=30)

    def batch(step: int) -> tuple[Tensor, Tensor]:
        both = warp(hardware.to_device(stacked[plan.reshape(params.steps, -1)[step]]), augmentation)
        return recolour(both[:, :-1], augmentation.intensity), both[:, -1:]

    def loss(shown: Tensor, truth: Tensor) -> Tensor:
        logits = segmenter(shown).float()
        found = logits.sigmoid()
        overlap = (2 * (found * truth).sum((1, 2, 3)) + 1) / ((found + truth).sum((1, 2, 3)) + 1)
        return F.binary_cross_entropy_with_logits(logits, truth) + 1 - overlap.mean()

    objective = Objective("segmenter's loss", MeanLoss(batch, loss), [*segmenter.parameters()], params.lr)
    train(Phase(params.steps, [objective], "one_cycle", modules=[segmenter]))
    save_weights(out / "segmenter.safetensors", segmenter.state_dict(), {"segmenter": params.model_dump()})
