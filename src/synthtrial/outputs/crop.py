"""The output of `crop`."""

from dataclasses import dataclass, field
from pathlib import Path

from synthtrial.outputs.files import HERE, Record, Table

EDGES = ["left", "top", "right", "bottom"]
DICE = "dice"


@dataclass(frozen=True)
class CropSummary:
    method: str
    empty: list[int] = field(default_factory=list)
    """The images in which the segmenter found nothing. They are kept whole."""
    scored: int = 0
    """Images with a mask that did not train the segmenter. The two figures are their means."""
    dice: float | None = None
    holds_region: float | None = None


class CropOutput:
    def __init__(self, study: Path = HERE) -> None:
        folder = study / "data/crop"
        self.images = folder / "images.npy"
        self.boxes = Table(folder / "boxes.parquet", [*EDGES, DICE])
        """A row an image, with edges as shares of its side."""
        self.summary = Record(folder / "summary.json", CropSummary)
        self.segmenter = folder / "segmenter.safetensors"
        self.segmenter_images = Record(folder / "segmenter_images.json", list[int])
        """The images that trained the segmenter."""
