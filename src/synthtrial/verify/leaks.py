"""Refusing images that were made elsewhere if they copy test images."""

from pathlib import Path

import numpy as np

from synthtrial.compute.rows import Rows
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError
from synthtrial.quality.copies import find_copies

SURE = 0.9
"""The similarity that a flagged image needs to stop a study."""


def refuse_test_copies(design: Design, images: Path, drawn: Path) -> None:
    """Leaving the copies out would not do: whatever made them has seen test images, and so have its other images."""
    tested = design.roles[design.roles["role"].isin(["test", "external"])].drop_duplicates("image")
    found = find_copies(Rows.whole(drawn), Rows.of(images, tested), groups=tested["group"].to_numpy()).nearest
    copied = np.unique(tested["image"].to_numpy()[found.loc[found["copy"] & (found["similarity"] > SURE), "real"]])
    if len(copied):
        raise UserError(
            f"The generator's source holds copies of {len(copied)} test images (rows {copied[:5].tolist()} of "
            "data/fetch/manifest.parquet, among others), so its images cannot be tried on this test set. "
            "Make them again from training images alone. With folds, every image of the study is a test image."
        )
