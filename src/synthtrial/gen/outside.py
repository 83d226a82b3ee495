"""What a generator's `source` holds: saved weights, images to learn from, or images made elsewhere."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.columns import GROUP, IMAGE, LABEL, ROLE
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError, nearest
from synthtrial.core.files import channels_of, side_of
from synthtrial.gen.base import Options, SeedSet
from synthtrial.gen.registry import GENERATORS
from synthtrial.outputs.fetch import FetchOutput
from synthtrial.outputs.verify import COPY, REAL, SIMILARITY
from synthtrial.quality.copies import find_copies

SURE = 0.9
"""The similarity that a flagged image needs to stop a study."""
Reader = Callable[[Path, int], tuple[np.ndarray, pd.DataFrame]]
"""From a folder and a side to its images, and a table with their `label`."""


def source_of(options: Options) -> Path | None:
    """Images or weights. The user's own code is no such source."""
    return options.watched if hasattr(options, "source") and not GENERATORS[options.method].foreign else None


@contextmanager
def read_source(
    design: Design, fetched: FetchOutput, crops: Path, options: Options, read_folder: Reader
) -> Iterator[SeedSet | Path | None]:
    """Images that copy no test image, until the block ends; or the path of weights; or None if there is no source."""
    source, hands_over = source_of(options), GENERATORS[options.method].hands_over
    whole, cropped = Rows.whole(fetched.images), Rows.whole(crops)
    if source is None or (source.suffix == ".safetensors" and not hands_over):
        yield source
        return
    images, table = read_folder(source, side_of(cropped))
    _refuse_test_copies(design, source, images, [cropped, whole])
    labels = np.zeros(len(images), int)
    if hands_over:
        labels = _classes(design, list(table[LABEL]), source)
        if channels_of(images) > channels_of(cropped):
            images = images.mean(-1, keepdims=True).round().astype(np.uint8)
        images = images.repeat(channels_of(cropped) // channels_of(images), -1)
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "images.npy"), images)
        yield SeedSet(Rows.whole(file), labels)


def _refuse_test_copies(design: Design, source: Path, images: np.ndarray, forms: list[Rows]) -> None:
    """`forms` are the study's images, cropped and whole, since a source may hold either.

    Leaving the copies out would not do: a source with one test image may hold more of the same patient.
    """
    tested = design.roles[design.roles[ROLE].isin(["test", "external"])].drop_duplicates(IMAGE)
    rows, groups = tested[IMAGE].to_numpy(), tested[GROUP].to_numpy()
    found = pd.concat(find_copies(images, form.take(rows), groups=groups).nearest for form in forms)
    copied = np.unique(rows[found.loc[found[COPY] & (found[SIMILARITY] > SURE), REAL]])
    if len(copied):
        raise UserError(
            f"{source} holds copies of {len(copied)} test images (rows {copied[:5].tolist()} of "
            f"{FetchOutput().manifest.path}, among others), so it cannot be used with this test set. Give a source "
            "that owes nothing to test patients. With folds, every image of the study is a test image."
        )


def _classes(design: Design, names: list[str], source: Path) -> np.ndarray:
    if design.decomposed:
        raise UserError("Images made elsewhere belong to no subclass. Set decompose.subclasses to 1.")
    if "" in names:
        raise UserError(f"{source} needs one folder a class: {', '.join(design.classes)}.")
    if unknown := sorted(set(names) - set(design.classes)):
        hint = nearest(unknown[0], design.classes)
        raise UserError(f"{source} has a class folder '{unknown[0]}' that the study lacks; did you mean '{hint}'?")
    return np.array([design.classes.index(name) for name in names])
