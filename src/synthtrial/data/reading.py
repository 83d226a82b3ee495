"""Anyone's images, with or without classes, for commands that work outside a study."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.cache import cache_dir
from synthtrial.core.columns import LABEL
from synthtrial.core.files import Images
from synthtrial.core.params import PARAMS
from synthtrial.core.terminal import notices
from synthtrial.data.decoding.params import Decoding, Fit
from synthtrial.data.decoding.scaling import Scaling
from synthtrial.data.decoding.store import Store, refuse_unreadable
from synthtrial.data.finding.entries import Entry, Remarks
from synthtrial.data.finding.labels import unify
from synthtrial.data.finding.listing import list_source
from synthtrial.data.finding.masks import pair_masks
from synthtrial.data.finding.series import SEPARATE, headers_of, mostly_volumes, stack
from synthtrial.data.finding.walk import walk
from synthtrial.data.params import DataParams
from synthtrial.outputs.fetch import ORIGIN


@contextmanager
def downloads_folder() -> Iterator[Path]:
    """In a study, the folder that `fetch` uses. Elsewhere, a temporary one."""
    if PARAMS.is_file() and Path(".dvc").is_dir():
        yield cache_dir() / "downloads"
    else:
        with tempfile.TemporaryDirectory(prefix="synthtrial-") as folder:
            yield Path(folder)


def image_files(folder: Path) -> list[Path]:
    """The images in a folder, without their masks. A notice says how many files that leaves out."""
    images = walk(folder).images
    files = [images[entry.origin] for entry in pair_masks(images, Remarks())]
    if masks := len(images) - len(files):
        notices.print(f"Passed over {masks:,} of the files in {folder}, which are masks or not images.")
    return files


def without_masks(files: list[Path]) -> list[Path]:
    """The files in their order, but for those that are masks of the others."""
    kept = {entry.origin for entry in pair_masks({file.absolute().as_posix(): file for file in files}, Remarks())}
    return [file for file in files if file.absolute().as_posix() in kept]


def volumes_among(sources: Iterable[Path | np.ndarray]) -> list[Entry]:
    """Each volume with its masks, in the order given. The files of a DICOM series are one."""
    found, remarks = dict[str, Path | np.ndarray](), Remarks()
    for position, source in enumerate(sources):
        if isinstance(source, np.ndarray):
            found[str(position)] = source
        else:
            files = walk(source).images.values() if source.is_dir() else [source]
            found |= {file.absolute().as_posix(): file for file in files}
    paths = {origin: path for origin, path in found.items() if isinstance(path, Path)}
    entries = pair_masks(paths, remarks) if paths else []
    entries = stack(entries, headers_of(entries, {}), remarks)
    for said in [*remarks.notes, *remarks.problems]:
        notices.print(said.removesuffix(f" {SEPARATE}"))
    cases = {origin: Entry(origin, found[origin]) for origin in found.keys() - paths} | {e.origin: e for e in entries}
    return [cases[origin] for origin in found if origin in cases]


def read_folder(
    path: Path | str, side: int, fit: Fit = "stretch", scaling: Scaling | None = None, *, volumes: bool | None = False
) -> tuple[Images, pd.DataFrame]:
    """The images of a folder or archive as `fetch` would store them, and their origin and label ("" without one).

    With a study's `scaling`, they get that study's window. With `volumes` None, the files decide that.
    """
    remarks, read = Remarks(), {"slices": "separate" if volumes is False else "stack", "series": "all"}
    with downloads_folder() as downloads, tempfile.TemporaryFile() as spool:
        params = DataParams(source=str(path), patient_pattern="none", given_split="ignore", **read)
        entries = list_source(params, downloads, remarks, main=False).entries
        store = Store(
            spool, Decoding(size=side, fit=fit), volumes=mostly_volumes(entries) if volumes is None else volumes
        )
        store.scaling = scaling or store.scaling
        for entry in entries:
            entry.masks = ()
        pictures, faults = store.add(entries, f"Reading {Path(path).name}")
        refuse_unreadable(faults, f"Mend them, or move them out of {path}.")
        images = np.empty((len(pictures), *store.shape, max(picture.channels for picture in pictures)), np.uint8)
        for row, picture in enumerate(pictures):
            images[row] = store.image(picture, images.shape[-1])
    for problem in remarks.problems:
        notices.print(problem)
    labels = unify([entry.label for entry in entries], remarks)
    if len(set(labels)) == 1 and not Path(path).is_dir():  # the folder that an archive wraps its files in
        labels = [""] * len(labels)
    return images, pd.DataFrame({ORIGIN: [entry.origin for entry in entries], LABEL: labels})
