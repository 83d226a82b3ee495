"""The output of `fetch`. An image's number is its row in the manifest and in the arrays."""

from pathlib import Path
from typing import Any

from synthtrial.outputs.files import HERE, Record, Table


class FetchOutput:
    def __init__(self, study: Path = HERE) -> None:
        folder = study / "data/fetch"
        self.images, self.masks = folder / "images.npy", folder / "masks.npy"
        self.mask_set = folder / "mask_set/images.npy", folder / "mask_set/masks.npy"
        """Other images and their masks, for the segmenter."""
        self.manifest = Table(
            folder / "manifest.parquet", "image label group given leaked has_mask origin width height meta_* family"
        )
        """Copies share a `family`. A `group` is a patient's images with their copies. `given` is the source's split."""
        self.audit = Record(folder / "audit.json", dict[str, Any])
        self.counts = Record(study / "metrics/audit.json", dict[str, Any])
        """The part of the audit that git tracks."""
