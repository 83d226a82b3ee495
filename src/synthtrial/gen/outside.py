"""What a generator's `source` holds: saved weights, images to learn from, or images made elsewhere."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError, nearest
from synthtrial.core.files import open_images
from synthtrial.gen.base import Options, SeedSet
from synthtrial.gen.registry import GENERATORS

Reader = Callable[[Path, int], tuple[np.ndarray, pd.DataFrame]]
"""From a folder and a side to its images, and a table with their `label`."""


def source_of(options: Options) -> Path | None:
    source = getattr(options, "source", None)
    return Path(source).expanduser() if source else None


def read_source(
    design: Design, study_images: Path, options: Options, read_folder: Reader, scratch: Path
) -> SeedSet | Path | None:
    """Images, kept in `scratch`; or the path of weights; or None for a generator with no source."""
    source, hands_over = source_of(options), GENERATORS[options.method].hands_over
    if source is None or (source.suffix == ".safetensors" and not hands_over):
        return source
    _, side, _, channels = open_images(study_images).shape
    images, table = read_folder(source, side)
    labels = np.zeros(len(images), int)
    if hands_over:
        labels = _classes(design, list(table["label"]), source)
        if images.shape[-1] > channels:
            images = images.mean(-1, keepdims=True).round().astype(np.uint8)
        images = images.repeat(channels // images.shape[-1], -1)
    np.save(scratch / "images.npy", images)
    return SeedSet(Rows.whole(scratch / "images.npy"), labels)


def _classes(design: Design, names: list[str], source: Path) -> np.ndarray:
    if design.decomposed:
        raise UserError("Images made elsewhere belong to no subclass. Set decompose.subclasses to 1.")
    if "" in names:
        raise UserError(f"{source} needs one folder a class: {', '.join(design.classes)}.")
    if unknown := sorted(set(names) - set(design.classes)):
        hint = nearest(unknown[0], design.classes)
        raise UserError(f"{source} has a class folder '{unknown[0]}' that the study lacks; did you mean '{hint}'?")
    return np.array([design.classes.index(name) for name in names])
