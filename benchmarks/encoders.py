"""One network, DINOv2-small, under each way of naming it, through DVC, the command line and Python.

It is the pool's only member, and is shipped. The rival is the same network under its timm name.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measuring import measure, python
from synthtrial import api
from synthtrial.nets.encoders.files import DESCRIPTIONS, SAFE, folder_of
from synthtrial.nets.params import Encoder
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.ship import MODEL
from synthtrial.study.recipe import DINO
from tests.pipeline import run
from tests.tiny import SCARCE, make_study

HUB, SIDE = "facebook/dinov2-small", 112


def encoders(sheet, large):
    patients, rivals = 300 if large else 30, {}
    python(".", "synthtrial", "init", study := Path("study"))
    for position, (name, encoder) in enumerate(measure(_namings).value.items()):
        member = encoder | {"size": SIDE, "frozen": True, "penalty": 10}
        changes = {
            "runs": 1,
            "data": {"phantom_patients": patients, "size": SIDE},
            "crop": {"size": SIDE},
            "split": {"train_cap": patients // 3},
            "train": {"pool": {"tuned": "drop", "named": member}, "recipe": {"views": 1}},
            "select": {"best": "named"},
        }
        make_study(study, SCARCE, changes)
        measure(run, study, "check_params", "check_params" if position else "verdict")
        timed = {"dvc repro train_pool": python(study, "dvc", "repro", "--single-item", "watch", "train_pool")}
        measure(run, study, "select", "ship")
        files = _files(study, patients // 3)
        asking = ("predict", MODEL, *files, "--out", "../answers.csv")
        timed[f"predict, {len(files)} files"] = python(study, "synthtrial", *asking)
        timed[f"Model.predict, {len(files)} files"] = measure(_predict, study / MODEL, files)
        for work, found in timed.items():
            sheet.row(f"{name}: {work}", found, rivals.setdefault(work, found))


def _namings():
    return {
        "timm": {"backbone": DINO},
        "hub, transformers": {"backbone": f"hf-hub:{HUB}"},
        "folder": {"backbone": f"local-dir:{_downloaded(HUB)}"},
        "weights file": {"backbone": DINO, "weights": str(_downloaded(f"timm/{DINO}") / SAFE[0])},
    }


def _downloaded(repository):
    return folder_of(Encoder(backbone=f"hf-hub:{repository}"), DESCRIPTIONS + SAFE)


def _files(study, count):
    files = [Path(f"{number}.png").resolve() for number in range(count)]
    for file, image in zip(files, np.load(CropOutput(study).images), strict=False):
        Image.fromarray(image).save(file)
    return files


def _predict(model, files):
    api.Model(model).predict(files)
