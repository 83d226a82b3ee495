"""The `fetch` stage: a study's data as arrays, a manifest and an audit."""

import shutil
from dataclasses import asdict
from pathlib import Path

from synthtrial.core.cache import cache_dir
from synthtrial.core.files import write_json
from synthtrial.data.auditing.audit import Audit, audit
from synthtrial.data.auditing.dataset import Dataset, read_dataset
from synthtrial.data.auditing.show import show
from synthtrial.data.decoding.store import Picture, write_array
from synthtrial.data.params import DataParams


def fetch(params: DataParams, out: Path, metrics: Path) -> Audit:
    with read_dataset(params, cache_dir() / "downloads") as dataset:
        # Outputs that only some data sets have must not outlive a change of source.
        (out / "masks.npy").unlink(missing_ok=True)
        shutil.rmtree(out / "mask_set", ignore_errors=True)
        _write(dataset, dataset.pictures, out)
        if dataset.mask_set:
            _write(dataset, dataset.mask_set, out / "mask_set")
        dataset.manifest.to_parquet(out / "manifest.parquet", index=False)
        found = audit(dataset)
    write_json(out / "audit.json", asdict(found))
    write_json(metrics, found.counts())
    show(found)
    return found


def _write(dataset: Dataset, pictures: list[Picture], folder: Path) -> None:
    store, channels = dataset.store, dataset.channels
    shape = (len(pictures), store.side, store.side)
    write_array(folder / "images.npy", (*shape, channels), (store.image(picture, channels) for picture in pictures))
    if any(picture.entry.masks for picture in pictures):
        write_array(folder / "masks.npy", (*shape, 1), map(store.mask, pictures))
