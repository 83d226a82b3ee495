"""A positive and a negative control for the verdict, through the whole pipeline.

    python benchmarks/controls.py kermany-cxr-224.zip NEW_FOLDER

Patients of Kermany's training part, one image each, are dealt into a study with 3 training images a class and two
"generators". One hands over real images that the study has never seen, and must get `helps`. The other hands over
real images with their labels swapped, unverified, and must get `harms`.
"""

import random
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import typer

from synthtrial.core.files import read_json
from synthtrial.data.finding.public import PUBLIC

CLASSES = ["NORMAL", "PNEUMONIA"]
PARTS = {"images/train": 100, "images/test": 250, "unseen": 200, "swapped": 200}


def deal(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as source:
        for label, other in zip(CLASSES, reversed(CLASSES), strict=True):
            names = [name for name in source.namelist() if f"/train/{label}/" in name and name.endswith(".jpeg")]
            chosen = list(
                {re.findall(str(PUBLIC["kermany"].patient_pattern), name)[0]: name for name in names}.values()
            )
            random.Random(0).shuffle(chosen)
            for part, count in PARTS.items():
                target = folder / part / (other if part == "swapped" else label)
                target.mkdir(parents=True)
                for name in (chosen.pop() for _ in range(count)):
                    (target / Path(name).name).write_bytes(source.read(name))


def main(archive: Path, folder: Path) -> None:
    folder = folder.resolve()
    deal(archive, folder)
    changes = {
        "data.size": 64,
        "crop.size": 64,
        "runs": 10,
        "split.train_cap": 3,
        "gen.draws": 1,
        "gen.generators.projected": "drop",
        **{
            f"gen.generators.{name}": f"{{method: folder, source: '{folder / name}'}}" for name in ("unseen", "swapped")
        },
        "verify.threshold": 0,
        "train": "{augment: with, synthetic_share: 0.6, pool: {cnn: drop, dinov2: drop}}",
        "train.models": "{vit: drop, resnet18: {}}",
        "train.recipe": "{steps: 80, checks: 3, average_views: false, augmentation: {rotation: 12}}",
    }
    options = [f"--set={key}={value}" for key, value in changes.items()]
    study = folder / "study"
    subprocess.run(
        [sys.executable, "-m", "synthtrial", "init", study, "--data", folder / "images", *options], check=True
    )
    subprocess.run([sys.executable, "-m", "dvc", "repro"], cwd=study, check=True)
    found = read_json(study / "metrics/verdict.json")["comparisons"]
    print(found)
    if [found[f"real+{name}+aug"]["verdict"] for name in ("unseen", "swapped")] != ["helps", "harms"]:
        raise SystemExit("A control did not get its verdict.")


if __name__ == "__main__":
    typer.run(main)
