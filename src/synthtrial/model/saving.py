"""Saving each run's best system, and all that it needs, in one folder."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from synthtrial.core.columns import CHANCE, GROUP, LABEL, prefixed
from synthtrial.core.design import Design
from synthtrial.core.files import are_volumes, channels_of, open_images, write_json
from synthtrial.crop.cropping import fixed_box
from synthtrial.crop.params import CropParams
from synthtrial.data.decoding.params import Decoding, Scaling
from synthtrial.model.manifest import Manifest, SavedValidation
from synthtrial.model.params import ShipParams
from synthtrial.model.references import add_references
from synthtrial.model.weight_files import WeightFiles
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.methods import BEST, METHOD
from synthtrial.outputs.select import BestSystem, SelectOutput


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
        unusual_above=add_references(systems, design, cropped.images, files) if flag_unusual else None,
        validation=_save_validation(answers, design.classes, out),
        encoders=files.credits,
        systems=systems,
    )
    write_json(out / "model.json", manifest.model_dump())
    return manifest


def _save_validation(answers: pd.DataFrame, classes: list[str], out: Path) -> SavedValidation:
    """Only probabilities and labels, and sorted, so that no row can be traced to an image."""
    columns = prefixed(CHANCE, classes)
    best = answers.sort_values([LABEL, *columns])
    arrays = {"probabilities": best[columns].to_numpy(np.float32), "labels": best[LABEL].to_numpy(np.int32)}
    save_file({key: np.ascontiguousarray(array) for key, array in arrays.items()}, out / "validation.safetensors")
    patients = [best.loc[best[LABEL] == label, GROUP].nunique() for label in range(len(classes))]
    return SavedValidation(answers="validation.safetensors", patients=patients)
