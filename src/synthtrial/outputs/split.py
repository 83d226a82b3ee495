"""The output of `split`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synthtrial.core.columns import GROUP, IMAGE, LABEL, ORDER, ROLE, RUN, SHARED, TRAIT
from synthtrial.core.design import Design
from synthtrial.outputs.files import HERE, Record, Table

PIXEL_HASH, FILE_HASH = "pixel_hash", "file_hash"
"""They recognise an image in another experiment."""


@dataclass(frozen=True)
class SplitSummary:
    scheme: str
    """given, folds, draws or held_out."""
    images: int
    unused: list[int]
    """For each run, the images that have no role."""
    counts: list[dict[str, Any]]
    """The `images` and `groups` of each `run`, `role` and `label`."""
    notes: list[str]
    leaked: int = 0
    """Images that no run uses, because their group is also in a set that judges the models."""
    copies: int = 0
    """Images that are not scored, because they copy another of their test or external set."""


class SplitOutput:
    def __init__(self, study: Path = HERE) -> None:
        folder = study / "data/split"
        self.roles = Table(folder / "roles.parquet", [RUN, IMAGE, ROLE, ORDER, GROUP, LABEL, f"{SHARED}*"])
        """A label is an index, and -1 for test and external images."""
        self.test_labels = Table(
            folder / "test_labels.parquet", [IMAGE, LABEL, GROUP, PIXEL_HASH, FILE_HASH, f"{TRAIT}*"]
        )
        """Only `verdict` and `stat_test` read it."""
        self.classes = Record(folder / "classes.json", list[str])
        self.columns = Record(folder / "columns.json", list[str])
        """The further columns of the user's table of labels."""
        self.summary = Record(folder / "summary.json", SplitSummary)

    def design(self) -> Design:
        """With one subclass a class."""
        return Design(self.roles.load(), self.classes.load(), []).undecomposed()
