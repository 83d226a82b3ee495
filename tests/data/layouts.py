"""Writing the parts of a source, under `src`, and comparing what was read with the truth."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image


def table(name, rows, **form):
    Path("src", name).parent.mkdir(parents=True, exist_ok=True)
    with Path("src", name).open("w", newline="") as file:
        csv.writer(file, **form).writerows(rows)


def mask(name):
    values = np.zeros((32, 32), np.uint8)
    values[8:16, 4:28] = 255
    Path("src", name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(Path("src", name))


def assert_read(result, truth):
    """`truth` holds each file's class and patient."""
    assert result.by("label") == {name: label for name, (label, _) in truth.items()}
    pairs = {(truth[name][1], group) for name, group in result.by("group").items()}
    assert len(pairs) == len({patient for patient, _ in pairs}) == result.audit["groups"]
