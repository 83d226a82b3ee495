import itertools
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pydicom
import pytest
from PIL import Image

from synthtrial.data.fetch import fetch
from synthtrial.data.params import DataParams
from synthtrial.outputs.fetch import FetchOutput


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SYNTHTRIAL_CACHE", raising=False)


@pytest.fixture
def picture():
    """A smooth random picture that uses the full range of levels."""

    def make(seed, size=(32, 32), colour=False):
        coarse = np.random.default_rng(seed).integers(0, 256, (16, 16, 3) if colour else (16, 16), np.uint8)
        return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)

    return make


@pytest.fixture
def files(tmp_path, picture):
    """Write a different picture under each name."""
    seeds = itertools.count(1000)

    def write(*names, root="src"):
        for name in names:
            path = tmp_path / root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            picture(next(seeds)).save(path)
        return tmp_path / root

    return write


@pytest.fixture
def fetched(tmp_path):
    """Run the stage, and read what it wrote."""

    def run(source="src", **values):
        out = tmp_path / "data/fetch"
        fetch(DataParams(**{"source": str(source), "size": 32, **values}), FetchOutput(tmp_path))
        manifest = pd.read_parquet(out / "manifest.parquet")
        audit = json.loads((out / "audit.json").read_text(encoding="utf-8"))
        return SimpleNamespace(
            out=out,
            images=np.load(out / "images.npy"),
            manifest=manifest,
            audit=audit,
            problems=" ".join(audit["problems"]),
            by=lambda column: dict(zip(manifest["origin"], manifest[column], strict=True)),
        )

    return run


@pytest.fixture
def scans(picture):
    def write(tags_by_name):
        for seed, (name, tags) in enumerate(tags_by_name.items()):
            data = pydicom.Dataset()
            data.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
            data.set_pixel_data(np.asarray(picture(seed)), "MONOCHROME2", 8)
            data.update(tags)
            Path("src", name).parent.mkdir(parents=True, exist_ok=True)
            data.save_as(Path("src", name), enforce_file_format=True)

    return write
