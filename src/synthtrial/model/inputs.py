"""What a model is asked about: files, folders and arrays, as the pixels that `fetch` would make of them."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from synthtrial.core.errors import UserError
from synthtrial.core.terminal import notices
from synthtrial.data.finding.entries import Pixels
from synthtrial.data.reading import image_files, without_masks

Source = Path | str | np.ndarray
Sources = Source | Iterable[Source]
"""Files and folders, or arrays: one image as (height, width) or (height, width, channels), or a stack of them."""


def listed(sources: Sources) -> list[Pixels]:
    """One item an image."""
    if isinstance(sources, str | os.PathLike):
        path = Path(sources)
        return list(image_files(path)) if path.is_dir() else [path]
    if hasattr(sources, "__array_interface__") and (values := np.asarray(sources)).dtype.kind in "biuf":
        if values.ndim == 2 or (values.ndim == 3 and values.shape[2] <= 4):
            return [values]
        if values.ndim == 3 or (values.ndim == 4 and values.shape[3] <= 4):
            return list(values)
        raise UserError(f"An array has the shape {values.shape}. Give (count, height, width), or channels after those.")
    if not isinstance(sources, Iterable) or hasattr(sources, "__dlpack__") != isinstance(sources, np.ndarray):
        raise UserError(f"A {type(sources).__name__} is no image. Give files, folders or NumPy arrays.")
    images = [image for source in sources for image in listed(source)]
    files = [image for image in images if isinstance(image, Path)]
    masks = set(files) - set(without_masks(files)) if files else set()  # as when a shell expands *.png
    if masks:
        notices.print(f"Passed over {len(masks):,} of the files, which are masks of the others.")
    return [image for image in images if not (isinstance(image, Path) and image in masks)]


def is_converted(image: Pixels) -> bool:
    """Whether an array may be an 8-bit picture in another type, such as floats from 0 to 1."""
    return isinstance(image, np.ndarray) and bool(image.min() >= 0 and image.max() <= 255)


def name_of(image: Pixels, position: int) -> str:
    """A file's path, as text that a table can hold, or an array's position."""
    return str(position) if isinstance(image, np.ndarray) else os.fsencode(image).decode(errors="backslashreplace")


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty. Name a new folder, so that nothing is overwritten.")
