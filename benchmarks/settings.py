"""The settings of the map of gains. Each has images to develop on, and test images that only the final map scores."""

import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.real_studies import public

PER_CLASS = {"skin": 20, "tail": 100, "site": 20, "blood": 20, "chest": 25, "cast": 20}
"""The most training images a class."""
POOL = 80
"""Images a class from which each run draws its training and validation images."""
TAIL, TAIL_POOL = 0.2, 200
"""`tail` draws from this share of each class, so classes keep their proportions. Only naevi reach the cap."""
TESTED = 150
"""Images a class, where the set names no test images."""
CAST = (0.7, 0.9, 1.0)
"""A shortcut in the training images of two kinds of blood cell, as if another microscope had taken them."""


def table_of(setting: str, scratch: Path, *, final: bool) -> pd.DataFrame:
    """The columns path, label, patient and split."""
    read = blood if setting in ("blood", "cast") else chest if setting == "chest" else skin
    table = read(scratch).sample(frac=1, random_state=0)
    if setting == "site":
        table = table[table["label"].isin(["bcc", "bkl", "mel", "nv"])]
    spare = table[~table["sealed"]].drop_duplicates("patient")
    if setting == "site":
        training = spare[spare["dataset"] == "rosendahl"]
        tested = table[(table["dataset"] == "vidir_modern") & (table["sealed"] == final)]
    else:
        aside = spare.groupby("label").cumcount() % 2 == 0
        training, tested = (spare, table[table["sealed"]]) if final else (spare[~aside], spare[aside])
    if setting == "tail":
        training = training.groupby("label").sample(frac=TAIL * (2 - final), random_state=0)
    if "dataset" in table or not final:
        tested = tested.groupby("label").head(TESTED)
    training = training.groupby("label").head(TAIL_POOL if setting == "tail" else POOL).assign(split="train")
    if setting == "cast":
        marked = training["label"].isin(sorted(set(training["label"]))[:2])
        training.loc[marked, "path"] = [_with_cast(path, scratch) for path in training.loc[marked, "path"]]
    return pd.concat([training, tested.assign(split="test")])[["path", "label", "patient", "split"]]


def _with_cast(path: Path, scratch: Path) -> Path:
    (target := scratch / "cast" / path.name).parent.mkdir(exist_ok=True)
    Image.fromarray((np.asarray(Image.open(path)) * CAST).astype(np.uint8)).save(target, quality=95)
    return target


def skin(scratch: Path) -> pd.DataFrame:
    """HAM10000 has no test set, so a hash of each image's name seals a third."""
    folder = unpacked("ham10000-subset", scratch)
    table = pd.read_csv(folder / "HAM10000_metadata.csv").rename(columns={"dx": "label", "lesion_id": "patient"})
    return table.assign(
        path=[folder / f"images/{name}.jpg" for name in table["image_id"]],
        sealed=[zlib.crc32(name.encode()) % 3 == 0 for name in table["image_id"]],
    )


def blood(scratch: Path) -> pd.DataFrame:
    folder = unpacked("blood-attributes", scratch)
    table = pd.read_csv(folder / "labels.csv")
    paths = [folder / path for path in table["path"]]
    return table.assign(path=paths, patient=table.index, sealed=table["split"] == "test")


def chest(scratch: Path) -> pd.DataFrame:
    files = sorted(unpacked("kermany-cxr-224", scratch).glob("chest_xray/*/*/*"))
    patient = re.compile(r"person\d+_[a-z]+|(NORMAL2-)?IM-\d+")
    rows = [(file, file.parent.name, patient.match(file.name)[0], file.parts[-3] == "test") for file in files]
    return pd.DataFrame(rows, columns=["path", "label", "patient", "sealed"])


def unpacked(name: str, scratch: Path) -> Path:
    if not (scratch / name).exists():
        zipfile.ZipFile(public(f"{name}.zip")).extractall(scratch / name)
    return scratch / name
