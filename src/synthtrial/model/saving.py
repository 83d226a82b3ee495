"""Saving each run's best system, and all that it needs, in one folder."""

import itertools
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows, batches
from synthtrial.core.columns import CHANCE, GROUP, LABEL, prefixed
from synthtrial.core.design import Design
from synthtrial.core.files import are_volumes, channels_of, open_images, write_json
from synthtrial.crop.cropping import fixed_box
from synthtrial.crop.params import CropParams
from synthtrial.data.decoding.params import Decoding, Scaling
from synthtrial.model import unusual
from synthtrial.model.manifest import Manifest, SavedReference, SavedSystem, SavedValidation
from synthtrial.model.params import ShipParams
from synthtrial.model.weight_files import WeightFiles
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.methods import BEST, METHOD
from synthtrial.outputs.select import BestSystem, SelectOutput

DESCRIBED_A_JOB = 128


def save_model(
    design: Design,
    crop: CropParams,
    decoding: Decoding,
    scaling: Scaling,
    ship: ShipParams,
    positive: str | None,
    out: Path,
) -> Manifest:
    """`positive` is the study's positive class."""
    selected = SelectOutput()
    held_out = selected.held_out.load()
    answers = held_out[held_out[METHOD] == BEST.name]
    return save_systems(selected.best.load(), answers, design, crop, decoding, scaling, ship, positive, out)


def save_systems(
    best: list[BestSystem],
    answers: pd.DataFrame,
    design: Design,
    crop: CropParams,
    decoding: Decoding,
    scaling: Scaling,
    ship: ShipParams,
    positive: str | None,
    out: Path,
    *,
    flag_unusual: bool = True,
) -> Manifest:
    """A system a run, and their `answers` on validation images: label, group and p_<class>."""
    cropped = CropOutput()
    ship.check_against(design.classes)
    out.mkdir(parents=True, exist_ok=True)
    segmenter = "segmenter.safetensors" if crop.method == "segment" else None
    if segmenter:
        shutil.copyfile(cropped.segmenter, out / segmenter)
    files = WeightFiles(best, crop.size, out)
    systems = [files.system(run, system) for run, system in enumerate(best)]
    manifest = Manifest(
        classes=design.classes,
        channels=channels_of(open_images(cropped.images)),
        volumes=are_volumes(open_images(cropped.images)),
        stored_size=decoding.size,
        fit=decoding.fit,
        scaling=scaling,
        size=crop.size,
        box=fixed_box(crop),
        segmenter=segmenter,
        scale=crop.scale,
        positive=ship.positive or positive,
        threshold=ship.threshold,
        unusual_above=_add_references(systems, design, cropped.images, files) if flag_unusual else None,
        validation=_save_validation(answers, design.classes, out),
        encoders=files.credits,
        systems=systems,
    )
    write_json(out / "model.json", manifest.model_dump())
    return manifest


def _add_references(systems: list[SavedSystem], design: Design, images: Path, files: WeightFiles) -> float:
    """Give each system the statistics of its training images. Returns the limit that validation images set."""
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
    readers = [first.setdefault(files.backbone_of.get(file, file), file) for file, _ in asked]
    wanted: dict[str, set[int]] = defaultdict(set)
    for reader, (_, rows) in zip(readers, asked, strict=True):
        wanted[reader].update(rows.index.tolist())
    parts = [
        (reader, part) for reader, own in wanted.items() for part in batches(np.array(sorted(own)), DESCRIBED_A_JOB)
    ]
    images = asked[0][1].path
    jobs = [
        Job(file, unusual.describe, (files.out / file, files.backbone_of.get(file), Rows(images, part)), 0, len(part))
        for file, part in parts
    ]
    found = {
        (file, image): descriptor
        for (file, part), folder in zip(parts, run_jobs("The training images' features", jobs), strict=True)
        for image, descriptor in zip(part.tolist(), np.load(folder / unusual.DESCRIPTORS), strict=True)
    }
    return [
        np.stack([found[file, image] for image in rows.index]) for file, (_, rows) in zip(readers, asked, strict=True)
    ]


def _save_validation(answers: pd.DataFrame, classes: list[str], out: Path) -> SavedValidation:
    """Only probabilities and labels, and sorted, so that no row can be traced to an image."""
    columns = prefixed(CHANCE, classes)
    best = answers.sort_values([LABEL, *columns])
    arrays = {"probabilities": best[columns].to_numpy(np.float32), "labels": best[LABEL].to_numpy(np.int32)}
    save_file({key: np.ascontiguousarray(array) for key, array in arrays.items()}, out / "validation.safetensors")
    patients = [best.loc[best[LABEL] == label, GROUP].nunique() for label in range(len(classes))]
    return SavedValidation(answers="validation.safetensors", patients=patients)
