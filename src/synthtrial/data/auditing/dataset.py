"""Reading a study's data: list, decode, group."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.columns import GROUP, IMAGE, LABEL, TRAIT
from synthtrial.core.errors import UserError
from synthtrial.data.auditing.copies import find_copies
from synthtrial.data.decoding.store import Picture, Store, refuse_unreadable
from synthtrial.data.finding.entries import Entry, Remarks, count, some
from synthtrial.data.finding.gather import Gathered, gather
from synthtrial.data.finding.labels import require_classes
from synthtrial.data.finding.patients import join, linked
from synthtrial.data.finding.series import mostly_volumes
from synthtrial.data.params import PHANTOM, DataParams
from synthtrial.outputs.fetch import FAMILY, GIVEN, HAS_MASK, HEIGHT, LEAKED, ORIGIN, WIDTH


@dataclass(frozen=True)
class Dataset:
    drawn: bool
    gathered: Gathered
    store: Store
    channels: int
    pictures: list[Picture]
    manifest: pd.DataFrame
    """A row a picture: image, label, group, given, leaked, has_mask, origin, width, height, meta_<name>, and family.

    A group must stay on one side of every split. A family is a picture with its copies.
    """
    patients: np.ndarray
    """A number a picture, or -1 without a patient key."""
    mask_set: list[Picture]
    skipped: list[str]
    remarks: Remarks


@contextmanager
def read_dataset(params: DataParams, downloads: Path, volume_size: int | None = None) -> Iterator[Dataset]:
    """The pixels can be read from the data set's store until the block ends. `volume_size` replaces the size."""
    remarks = Remarks()
    gathered = gather(params, downloads, remarks, params.size)
    if volumes := mostly_volumes(gathered.study):
        _require_masks_alike(gathered.study)
        params = params.model_copy(update={"size": volume_size or params.size})
    downloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=downloads) as spool:
        store = Store(spool, params, volumes=volumes)
        pictures, faults = store.add(gathered.study, "Reading images")
        extra, more = store.add(gathered.mask_set, "Reading the mask set") if gathered.mask_set else ([], [])
        if not (params.skip_unreadable and pictures):
            refuse_unreadable(
                faults + more,
                "Mend them, list them in data.exclude, or set data.skip_unreadable to true"
                " (--skip-unreadable for `synthtrial check`).",
            )
        _require_classes(pictures)

        size, everything = len(pictures), pictures + extra
        links = [linked([picture.entry.keys for picture in everything]), *find_copies(everything)]
        within = [pairs[(pairs < size).all(axis=1)] for pairs in links]
        patients = np.where([bool(picture.entry.keys) for picture in pictures], join(size, within[0]), -1)
        manifest = _manifest(pictures, join(size, *within)).assign(**{FAMILY: join(size, *within[1:])})
        mask_set = _apart(extra, join(len(everything), *links), remarks)
        channels = max(picture.channels for picture in pictures)
        yield Dataset(
            params.source == PHANTOM,
            gathered,
            store,
            channels,
            pictures,
            manifest,
            patients,
            mask_set,
            faults + more,
            remarks,
        )


def _require_masks_alike(entries: list[Entry]) -> None:
    if 0 < len(bare := [entry.origin for entry in entries if not entry.masks]) < len(entries):
        raise UserError(
            f"Volumes are cut to their masks, and {len(bare):,} of {len(entries):,} have none: {some(bare)}. The crop"
            " alone could then give the class away. Give every volume a mask, or move the masks out of the source."
        )


def _require_classes(pictures: list[Picture]) -> None:
    own = [picture.entry for picture in pictures if picture.entry.given != "external"]
    if not own:
        raise UserError("No image of the source is left: all are external or unreadable.")
    require_classes(own)
    classes = {entry.label for entry in own}
    if strange := {picture.entry.label for picture in pictures} - classes:
        raise UserError(
            f"The external test set has classes that the study lacks: {some(sorted(strange), 10)}. Rename them to"
            f" {some(sorted(classes), 10)}, or name the classes to keep in data.subset."
        )


def _manifest(pictures: list[Picture], group: np.ndarray) -> pd.DataFrame:
    entries = [picture.entry for picture in pictures]
    manifest = pd.DataFrame(
        {
            IMAGE: np.arange(len(entries)),
            LABEL: [entry.label for entry in entries],
            GROUP: group,
            GIVEN: [entry.given for entry in entries],
            LEAKED: False,
            HAS_MASK: [bool(entry.masks) for entry in entries],
            ORIGIN: [entry.origin for entry in entries],
            WIDTH: [picture.width for picture in pictures],
            HEIGHT: [picture.height for picture in pictures],
        }
    )
    for name in sorted({name for entry in entries for name in entry.meta}):
        manifest[TRAIT + name] = [entry.meta.get(name, "") for entry in entries]
    return manifest.assign(**{LEAKED: _leaks(manifest[GROUP], manifest[GIVEN])})


def _leaks(group: pd.Series, given: pd.Series) -> pd.Series:
    """The images that no model may learn from, because their group is also in a set that judges it."""
    tested = group.isin(group[given.isin(["test", "external"])])
    validated = group.isin(group[given == "val"])
    return (given.isin(["", "train", "val"]) & tested) | ((given == "train") & validated)


def _apart(extra: list[Picture], group: np.ndarray, remarks: Remarks) -> list[Picture]:
    """The mask set without the study's patients and copies: the segmenter must never see a test image."""
    size = len(group) - len(extra)
    shared = np.isin(group[size:], group[:size])
    if extra and shared.all():
        raise UserError(
            "Every image in data.masks copies a study image or shares its patient. Give other images there; or set it"
            " to null and give the study's own masks, in a mask column or a masks folder."
        )
    if dropped := [picture.entry.origin for picture, drop in zip(extra, shared, strict=True) if drop]:
        remarks.problems.append(
            f"Left {count(len(dropped), 'image')} out of the mask set, as copies of study images or from the same"
            f" patients: {some(dropped)}."
        )
    return [picture for picture, drop in zip(extra, shared, strict=True) if not drop]
