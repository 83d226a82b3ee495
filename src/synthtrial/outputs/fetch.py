"""The output of `fetch`. An image's number is its row in the manifest and in the arrays."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from synthtrial.core.columns import GROUP, IMAGE, LABEL, TRAIT
from synthtrial.outputs.files import HERE, Record, Table

ORIGIN, WIDTH, HEIGHT, HAS_MASK = "origin", "width", "height", "has_mask"
GIVEN, LEAKED = "given", "leaked"
"""The source's split, and whether an image's group is also in a set that judges the models."""
FAMILY = "family"
"""Copies share one."""

Rank = Literal["voids", "weakens", "note"]
"""What a fault does to a study's result, from the worst down."""


@dataclass(frozen=True)
class Fault:
    rank: Rank
    text: str
    """What is wrong, with no file name."""
    step: str
    """What to do about it."""
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Shift:
    """How well some images can be told from the training images of the same class."""

    kind: str
    """test, external or site."""
    site: str
    label: str | None
    """None for the mean over classes."""
    auc: float
    clear: bool
    """Whether it is large, and beyond chance."""
    cue: str | None
    """If so, what tells them apart best."""


@dataclass(frozen=True)
class Audit:
    """The keys of `audit.json`; docs/data.md says what each means."""

    images: int
    classes: dict[str, int]
    groups: int
    duplicates: int
    problems: list[str]
    notes: list[str]
    examples: list[dict[str, str]]
    drawn: bool
    credit: str | None
    patients: int | None
    patient_pattern: str | None
    groups_by_class: dict[str, int]
    splits: dict[str, dict[str, int]]
    groups_by_split: dict[str, int]
    sites: dict[str, int]
    found: int
    excluded: int
    skipped: int
    outside_subset: int
    unlisted: int
    leaked: int
    patients_on_both_sides: int
    exact_copies: int
    near_copies: int
    masks: int
    mask_set: int
    side: int
    channels: int
    scaling: dict[str, Any]
    shortcuts: dict[str, float]
    detectable_effect: float | None
    sha256: str
    skipped_files: list[str]
    leaked_files: list[str]
    copies: list[list[str]]
    faults: list[Fault] = field(default_factory=list)
    """The first of the `problems`, ranked and with their files apart."""
    shifts: list[Shift] = field(default_factory=list)
    volumes: bool = False

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key)

    def counts(self) -> dict[str, int]:
        """What git may track: no file name, no patient key."""
        keys = ("images", "groups", "duplicates", "leaked", "skipped")
        return {**{key: getattr(self, key) for key in keys}, "problems": len(self.problems)}


class FetchOutput:
    def __init__(self, study: Path = HERE) -> None:
        folder = study / "data/fetch"
        self.images, self.masks = folder / "images.npy", folder / "masks.npy"
        self.mask_set = folder / "mask_set/images.npy", folder / "mask_set/masks.npy"
        """Other images and their masks, for the segmenter."""
        self.manifest = Table(
            folder / "manifest.parquet",
            [IMAGE, LABEL, GROUP, GIVEN, LEAKED, HAS_MASK, ORIGIN, WIDTH, HEIGHT, f"{TRAIT}*", FAMILY],
        )
        self.audit = Record(folder / "audit.json", Audit)
        self.counts = Record(study / "metrics/audit.json", dict[str, int])
        """The part of the audit that git tracks."""
