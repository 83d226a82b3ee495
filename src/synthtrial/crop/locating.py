"""Finding each image's region with a segmenter that no test image has trained."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.jobs import Job, advance, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import GROUP
from synthtrial.core.errors import UserError
from synthtrial.core.seeds import seed_for
from synthtrial.crop.boxes import dice, holds, square_around
from synthtrial.crop.params import CropParams
from synthtrial.crop.segmenter import Segmenter, fit_segmenter
from synthtrial.outputs.crop import DICE, EDGES
from synthtrial.outputs.fetch import GIVEN, HAS_MASK, FetchOutput

IMAGES_A_JOB = 160


def locate(params: CropParams, seed: int, fetched: FetchOutput, weights: Path) -> tuple[pd.DataFrame, list[int]]:
    """Train or take a segmenter and save it as `weights`. Returns each image's box, and the images that trained it."""
    manifest = fetched.manifest.load()
    trains = pd.Series(False, manifest.index)
    if params.segmenter.weights:
        trained = Path(params.segmenter.weights).expanduser()
    else:
        if fetched.mask_set[0].exists():
            examples = [Rows.whole(file) for file in fetched.mask_set]
        else:
            trains = _never_tested(manifest, params.segmenter.reserve, seed)
            examples = [Rows.of(file, manifest[trains]) for file in (fetched.images, fetched.masks)]
        arguments = (params.segmenter, *examples)
        job = Job("segmenter", fit_segmenter, arguments, seed_for(seed, "segmenter"), params.segmenter.steps)
        trained = run_jobs("Segmenter", [job])[0] / "segmenter.safetensors"
    shutil.copyfile(trained, weights)

    jobs = []
    for _, part in manifest.groupby(manifest.index // IMAGES_A_JOB):
        masks = Rows.of(fetched.masks, part) if part[HAS_MASK].any() else None
        images = Rows.of(fetched.images, part)
        jobs.append(Job("regions", _measure, (trained, params.scale, images, masks), steps=len(part)))
    boxes = pd.concat([pd.read_parquet(out / "boxes.parquet") for out in run_jobs("Regions", jobs)], ignore_index=True)
    boxes.loc[trains | ~manifest[HAS_MASK], [DICE, "holds_region"]] = np.nan
    return boxes, manifest.index[trains].tolist()


def _never_tested(manifest: pd.DataFrame, share: float, seed: int) -> pd.Series:
    """Images with masks outside a given test set. With folds, a share of the groups, which `split` then never tests."""
    tested = manifest.loc[manifest[GIVEN].isin(["test", "external"]), GROUP]
    usable = manifest[HAS_MASK] & ~manifest[GROUP].isin(tested)
    if not usable.any():
        raise UserError(
            "crop.method is segment, but no training image has a mask. Add a mask column to the table of labels, "
            "or set data.masks to a set that has masks, or crop.segmenter.weights to a trained segmenter."
        )
    if (manifest[GIVEN] == "test").any():
        return usable
    groups = np.random.default_rng(seed_for(seed, "reserve")).permutation(manifest.loc[usable, GROUP].unique())
    count = min(len(groups), int(np.ceil(share * manifest[GROUP].nunique())))
    return usable & manifest[GROUP].isin(groups[:count])


def _measure(out: Path, weights: Path, scale: float, images: Rows, masks: Rows | None) -> None:
    segmenter = Segmenter.load(weights)
    rows = []
    for start in range(0, len(images), 32):
        part = slice(start, start + 32)
        truths = masks[part][..., 0] > 0 if masks else None
        for position, found in enumerate(segmenter.find(images[part])):
            box = square_around(found, scale)
            agreement = (
                (np.nan, np.nan) if truths is None else (dice(found, truths[position]), holds(box, truths[position]))
            )
            rows.append((*box, not found.any(), *map(float, agreement)))
            advance()
    columns = [*EDGES, "empty", DICE, "holds_region"]
    pd.DataFrame(rows, columns=columns).to_parquet(out / "boxes.parquet")
