"""Giving each system of a saved model the statistics of its training images, by which it flags unusual ones."""

import itertools
import shutil
from pathlib import Path

import numpy as np

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows, batches, united
from synthtrial.core.design import Design
from synthtrial.core.files import are_volumes, open_images
from synthtrial.model import unusual
from synthtrial.model.manifest import SavedReference, SavedSystem
from synthtrial.model.weight_files import WeightFiles

DESCRIBED_A_JOB = 128


def add_references(systems: list[SavedSystem], design: Design, images: Path, files: WeightFiles) -> float:
    """Returns the limit that validation images set."""
    most, asked = unusual.most_described(volumes=are_volumes(open_images(images))), []
    for run, system in enumerate(systems):
        # Prefer a frozen member: it was not fitted to the training images, so their features are like new ones'.
        name = max(system.members, key=lambda name: system.members[name] in files.backbone_of)
        system.reference = SavedReference(member=name, statistics=f"run{run}.{unusual.REFERENCE}")
        parts = design.part(design.origin(run), "train"), design.scored(run)[0]
        asked += [
            (system.members[name], Rows.of(images, part[:count])) for part, count in zip(parts, most, strict=True)
        ]
    pairs = itertools.batched(_descriptors(asked, files), 2, strict=True)
    folders = run_jobs("References", [Job(f"run {run}", unusual.fit_reference, own) for run, own in enumerate(pairs)])
    for run, folder in enumerate(folders):
        shutil.copyfile(folder / unusual.REFERENCE, files.out / f"run{run}.{unusual.REFERENCE}")
    return unusual.limit(np.concatenate([np.load(folder / unusual.DISTANCES) for folder in folders]))


def _descriptors(asked: list[tuple[str, Rows]], files: WeightFiles) -> list[np.ndarray]:
    """For each member's file and images. Heads on one backbone share it, so it sees an image once for all runs."""
    first: dict[object, str] = {}
    asked = [(first.setdefault(files.backbone_of.get(file, file), file), rows) for file, rows in asked]
    wanted = united(asked)
    parts = [
        (file, Rows(rows.path, part)) for file, rows in wanted.items() for part in batches(rows.index, DESCRIBED_A_JOB)
    ]
    jobs = [
        Job(file, unusual.describe, (files.out / file, files.backbone_of.get(file), part), 0, len(part))
        for file, part in parts
    ]
    found = {
        (file, image): descriptor
        for (file, part), folder in zip(parts, run_jobs("The training images' features", jobs), strict=True)
        for image, descriptor in zip(part.index, np.load(folder / unusual.DESCRIPTORS), strict=True)
    }
    return [np.stack([found[file, image] for image in rows.index]) for file, rows in asked]
