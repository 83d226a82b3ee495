"""Writing each image as the pipeline sees it."""

import re
from pathlib import Path

from PIL import Image

from synthtrial.core.columns import LABEL
from synthtrial.core.errors import UserError
from synthtrial.core.files import pictured
from synthtrial.data.auditing.dataset import Dataset
from synthtrial.data.decoding.scans import write_volume
from synthtrial.data.finding.walk import stem


def require_free(folder: Path, source: Path | None) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Give --dump a new folder, so that nothing is overwritten.")
    if source and folder.resolve().is_relative_to(source.resolve()):
        raise UserError(
            f"{folder} is inside the source, where its images would join the data. Give --dump another folder."
        )


def dump(dataset: Dataset, folder: Path) -> None:
    """As `folder/<class>/<stem>.png`, and a volume also as `.nii.gz`. A name that is taken gets a number."""
    classes: set[str] = set()
    places = {label: unique_name(label, classes) for label in sorted(set(dataset.manifest[LABEL]))}
    taken: dict[str, set[str]] = {label: set() for label in places}
    for picture in dataset.pictures:
        entry, values = picture.entry, dataset.store.image(picture, dataset.channels)
        path = (
            folder
            / places[entry.label]
            / f"{unique_name(stem(entry.origin.rpartition('/')[2]), taken[entry.label])}.png"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        if dataset.store.volumes:
            write_volume(path.with_suffix(".nii.gz"), values)
        Image.fromarray(pictured(values)[..., 0] if dataset.channels == 1 else values).save(path, compress_level=1)


def unique_name(text: str, taken: set[str]) -> str:
    """`text` as one part of a path, on any system, that no shell or spreadsheet takes for a command."""
    name = base = re.sub(r'[\\/:*?"<>|\x00-\x1f]|^[.=+@-]|\.$', "_", text)
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{base}-{number}"
    taken.add(name.casefold())
    return name
