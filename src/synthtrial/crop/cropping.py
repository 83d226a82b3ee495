"""Cutting every image to its box."""

from pathlib import Path

import pandas as pd

from synthtrial.core.files import create_images, open_images, write_json
from synthtrial.core.terminal import notices, progress
from synthtrial.crop.boxes import Box, cut
from synthtrial.crop.params import CropParams

EDGES = ["left", "top", "right", "bottom"]


def fixed_box(params: CropParams) -> Box:
    margin = params.margin if params.method == "margin" else 0.0
    return margin, margin, 1 - margin, 1 - margin


def crop_all(params: CropParams, seed: int, fetched: Path, out: Path) -> None:
    """Write `images.npy`, `summary.json`, `taught.json` (the images that trained the segmenter) and `boxes.parquet`.

    The last has a row an image, with the columns left, top, right and bottom. A segmenter adds empty (it found
    nothing, so the image is kept whole), taught, and for other images with a mask, dice and holds_region.
    """
    images = open_images(fetched / "images.npy")
    out.mkdir(parents=True, exist_ok=True)
    summary: dict[str, object] = {"method": params.method}
    taught: list[int] = []
    if params.method == "segment":
        from synthtrial.crop.locating import locate  # the other methods need no torch

        boxes = locate(params, seed, fetched, out / "segmenter.safetensors")
        taught, empty = boxes.index[boxes["taught"]].tolist(), boxes.index[boxes["empty"]].tolist()
        scored = boxes.dropna()
        summary |= {"empty": empty, "scored": len(scored)}
        if len(scored):
            summary |= {"dice": scored["dice"].mean(), "holds_region": scored["holds_region"].mean()}
            notices.print(f"Dice {summary['dice']:.3f} on {len(scored)} images that the segmenter did not learn from.")
        if empty:
            notices.print(f"The segmenter found nothing in {len(empty)} images. They are kept whole; see the report.")
    else:
        boxes = pd.DataFrame([fixed_box(params)] * len(images), columns=EDGES)
    crops = create_images(out / "images.npy", (len(images), params.size, params.size, images.shape[-1]))
    with progress() as bar:
        for row, box in enumerate(bar.track(boxes[EDGES].to_numpy().tolist(), description="Cropping")):
            crops[row] = cut(images[row], box, params.size)
    boxes.to_parquet(out / "boxes.parquet")
    write_json(out / "summary.json", summary)
    write_json(out / "taught.json", taught)
