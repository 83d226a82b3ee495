"""Cutting every image to its box."""

import numpy as np
import pandas as pd

from synthtrial.core.errors import UserError
from synthtrial.core.files import LARGEST_CUBE, are_volumes, channels_of, create_images, open_images
from synthtrial.core.terminal import notices, progress
from synthtrial.crop.boxes import Box, cut
from synthtrial.crop.params import CropParams
from synthtrial.outputs.crop import DICE, EDGES, CropOutput, CropSummary
from synthtrial.outputs.fetch import FetchOutput


def fixed_box(params: CropParams) -> Box:
    margin = params.margin if params.method == "margin" else 0.0
    return margin, margin, 1 - margin, 1 - margin


def crop_all(params: CropParams, seed: int, fetched: FetchOutput, out: CropOutput) -> None:
    images = open_images(fetched.images)
    if are_volumes(images) and params.method == "segment":
        raise UserError("The segmenter takes flat images, and volumes are cut to their masks. Set crop.method to none.")
    if are_volumes(images) and params.size > LARGEST_CUBE:
        raise UserError(f"Volumes are stored as cubes of at most {LARGEST_CUBE} voxels a side. Lower crop.size.")
    crops = create_images(out.images, (len(images), *[params.size] * (images.ndim - 2), channels_of(images)))
    if params.method == "segment":
        from synthtrial.crop.locating import locate  # the other methods need no torch

        boxes, trained_on = locate(params, seed, fetched, out.segmenter)
        summary = _summary(boxes)
    else:
        boxes, trained_on = out.boxes.of([(*fixed_box(params), np.nan)] * len(images)), []
        summary = CropSummary(params.method)
    with progress() as bar:
        for row, box in enumerate(bar.track(boxes[EDGES].to_numpy().tolist(), description="Cropping")):
            crops[row] = cut(images[row], box, params.size)
    out.boxes.save(boxes)
    out.summary.save(summary)
    out.segmenter_images.save(trained_on)


def _summary(boxes: pd.DataFrame) -> CropSummary:
    empty, scored = boxes.index[boxes["empty"]].tolist(), boxes.dropna()
    means = scored[[DICE, "holds_region"]].mean().dropna()
    if len(scored):
        notices.print(f"Dice {means[DICE]:.3f} on {len(scored)} images that the segmenter did not learn from.")
    if empty:
        notices.print(f"The segmenter found nothing in {len(empty)} images. They are kept whole; see the report.")
    return CropSummary("segment", empty, len(scored), *means)
