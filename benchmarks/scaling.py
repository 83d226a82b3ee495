"""Every stage on grey images of 224 px, and on ten times as many: 200 and 2,000 or, if large, 5,000 and 50,000.

The networks are tiny, so that what grows with the images is not hidden behind training, whose steps are fixed. CPU
seconds without imports are compared, for the same reason.
"""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measuring import measure, total
from tests.pipeline import run_stage, stages_of
from tests.tiny import NET, make_study

SIDE = 224


def scaling(sheet, large):
    count = 5000 if large else 200
    few, many = _stages(count), _stages(10 * count)
    few["all"], many["all"] = total(few.values()), total(many.values())
    for name, found in many.items():
        sheet.row(name, found, quality=f"{found.cpu / few[name].cpu:.1f} times the CPU of a tenth")
    sheet.at_most("Times the CPU time", many["all"].cpu / few["all"].cpu, 11)
    sheet.at_most("Times the clock time", many["all"].seconds / few["all"].seconds, 11)
    sheet.at_most(f"Gigabytes for {10 * count:,} images", many["all"].gigabytes, 4)


def _stages(count):
    rng, source, net = np.random.default_rng(0), Path("images").resolve(), {"backbone": NET, "size": 32}
    for number in range(count):
        (source / str(number % 2)).mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(rng.integers(200, size=(14, 14), dtype=np.uint8) + 40 * (number % 2))
        coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC).save(source / f"{number % 2}/{number}.jpg")
    changes = {
        "data": {"source": str(source), "size": SIDE, "patient_pattern": "none"},
        "crop": {"size": SIDE},
        "gen": {"encoder": net},
        "verify": {"model": net | {"frozen": False}, "encoder": net},
        "train": {"models": {"tuned": net}, "pool": {"probe": {"size": 32}}},
        "select": {"encoder": net},
    }
    study = make_study(Path("study"), changes)
    stages = {stage.name: measure(run_stage, study, stage) for stage in stages_of(study)}
    for folder in (source, study):
        shutil.rmtree(folder)
    return stages
