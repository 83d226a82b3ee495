"""Studies that are small enough for tests: drawn images, and untrained networks of a few layers."""

import hashlib
import shutil
from functools import reduce

import numpy as np
import pandas as pd
from PIL import Image

from synthtrial.core import params
from synthtrial.data.finding.phantom import draw
from synthtrial.study.params import Params
from synthtrial.study.presets import merge
from synthtrial.study.writing import write_params

NET = "random:test_resnet"
HOSTILE = {"large_cup": "=SUM(A1) <b>large</b> $x_1$", "small_cup": 'small & 100% "cup" é'}
RECIPE = {"steps": 6, "batch": 8, "checks": 2, "views": 1}
GAN = {"size": 16, "width": 16, "steps": 4, "batch": 4, "checks": 2}
SMALL = {
    "runs": 2,
    "data": {"size": 48},
    "crop": {"size": 32, "segmenter": {"backbone": NET, "size": 32, "width": 8, "steps": 4, "batch": 4}},
    "decompose": {"encoder": {"backbone": NET}},
    "gen": {"count": 12, "encoder": {"backbone": NET}, "generators": {"dcgan": {"method": "dcgan", **GAN}}},
    "verify": {
        "model": {"backbone": NET, "frozen": True},
        "recipe": RECIPE,
        "encoder": {"backbone": NET},
        "threshold": 0.5,
    },
    "train": {
        "models": {"tuned": {"backbone": NET}},
        "pool": {"probe": {"backbone": "random:test_efficientnet", "frozen": True}},
        "recipe": RECIPE,
    },
    "select": {"selectors": ["svm", "decision_tree"], "encoder": {"backbone": NET}},
}
EVERYTHING = {
    "crop": {"method": "segment"},
    "decompose": {"subclasses": 2},
    "gen": {"generators": {"dcgan": "drop", "cdcgan": {"method": "cdcgan", **GAN}}},
    "train": {
        "real_arms": ["class_weights", "tuned_threshold"],
        "synthetic_arms": ["unverified"],
        "pool": {"probe": {"foreground": True}},
    },
    "select": {"mix": True, "dynamic": ["knora_u", "meta_des"], "components": 4},
}
SCARCE = {
    "runs": 6,
    "data": {"size": 32},
    "split": {"folds": "none", "train_cap": 8},
    "gen": {"count": 8, "generators": {"dcgan": "drop", "placebo": {"method": "placebo"}}},
    "verify": {"threshold": 0},
    "train": {
        "models": {"tuned": "drop", "linear": {"backbone": NET, "frozen": True, "penalty": 10}},
        "pool": {"probe": "drop", "tuned": {"backbone": NET}},
        "pool_runs": 1,
        "augment": "with",
        "real_arms": ["half_real"],
        "recipe": {"views": 3},
    },
    "select": {"selectors": []},
    "stats": {"extensions": 0, "margin": 0.001},
}


def tiny_params(*changes):
    return params.validate(reduce(merge, changes, SMALL), Params)


def make_study(folder, *changes):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").unlink(missing_ok=True)
    write_params(tiny_params(*changes), folder / "params.yaml")
    return folder


def copy_study(study, folder):
    """A copy without finished jobs, so that whatever is run there is computed again."""
    return shutil.copytree(study, folder, symlinks=True, ignore=shutil.ignore_patterns(".dvc"))


def digests(study, *patterns):
    files = [file for pattern in patterns for file in study.glob(pattern) if file.is_file()]
    assert all(any(study.glob(pattern)) for pattern in patterns)
    return {file.relative_to(study).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def write_stripes(folder, count=160):
    """Class folders of noise, with stripes of any strength across the images of one class and down the other's."""
    rng = np.random.default_rng(0)
    for number in range(count):
        stripes = rng.uniform(0, 40) * np.sin(np.arange(32) + rng.uniform(0, 6)) * np.ones((32, 1))
        image = 128 + rng.normal(0, 25, (32, 32)) + (stripes.T if number % 2 else stripes)
        (own := folder / ("across" if number % 2 else "down")).mkdir(exist_ok=True)
        Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(own / f"{number}.png")
    return folder


def write_export(folder, *, patients=30, given=True, names=HOSTILE, seed=5):
    """Drawn eyes as a hospital would hand them over: files, masks and a table. A third of the patients are test."""
    drawing = draw(patients, 48, seed)
    rows = []
    for number, (image, mask) in enumerate(zip(drawing.images, drawing.masks, strict=True)):
        row = {"path": f"images/<i>secret-{number}.png", "mask": f"masks/{number}.png"}
        for path, pixels in ((row["path"], image), (row["mask"], mask[..., 0] * 255)):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / path)
        row |= {"label": names[drawing.labels[number]], "patient": f"secret-{drawing.patients[number]}"}
        row["site"] = ["north", "south"][number // 2 % 2]
        rows.append(row | ({"split": "train" if number // 2 % 3 else "test"} if given else {}))
    pd.DataFrame(rows).to_csv(folder / "labels.csv", index=False)
    return folder
