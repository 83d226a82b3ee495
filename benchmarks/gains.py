"""The map of gains: three generators against the augmented control, on three public sets at two sizes.

SYNTHTRIAL_DATA=FOLDER python -m benchmarks.gains OUT [--runs 3] [--seed 8]

Each cell is a study of its own in OUT, run stage by stage up to its verdict. OUT/map.csv collects them.
"""

import argparse
import os
from pathlib import Path

import pandas as pd

from synthtrial.data.survey import survey
from synthtrial.study import presets
from synthtrial.study.writing import write_params
from tests.pipeline import run_stage, stages_of

SETS = {
    "chest": ("kermany-cxr-224.zip", None),
    "acrima": ("acrima.zip", None),
    "kather": ("kather2016-crc.zip", dict.fromkeys(("01_TUMOR", "02_STROMA", "03_COMPLEX"), 300)),
}
GENERATORS = {
    "projected": {"steps": 500, "choose_by": "last"},
    "dcgan": {"method": "dcgan", "steps": 600, "choose_by": "last"},
    "morph": {"method": "morph"},
}
SHOWN = ["control_score", "score", "delta", "ci_low", "ci_high", "level", "verdict"]
AUGMENTATION = {"rotation": "auto", "zoom": 0.35, "stain": 0.5}


def cell(folder, file, subset, images, runs, seed):
    """Fine-tuned arms, with no pool. A class has `images` training images and ten that validate."""
    seen = survey(str(file), given={"subset": subset})
    generators = GENERATORS | {"projected": {"batch": max(8, 2 * len(seen.classes))} | GENERATORS["projected"]}
    changes = {
        "runs": runs,
        "seed": seed,
        "data": {"size": 64},
        "crop": {"size": 64},
        "split": {"train_cap": images, "validation_cap": 10},
        "gen": {"count": 200, "draws": 1, "generators": generators},
        "verify": {"threshold": 0},
        "train": {
            "augment": "with",
            "recipe": {"steps": 100, "head_lr": 1e-3, "checks": 1, "average_views": True, "augmentation": AUGMENTATION},
            "models": {
                "resnet18": "drop",
                "vit": {"backbone": "vit_tiny_patch16_224.augreg_in21k_ft_in1k", "size": 96},
            },
            "pool": {"dinov2": "drop", "densenet121": "drop"},
        },
        "stats": {"family": ["augmented"]},
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_params(presets.choose({"params": {}}, seen, changes), folder / "params.yaml")
    seconds = {}
    for stage in stages_of(folder)[:-2]:
        start = sum(os.times()[:4])
        run_stage(folder, stage)
        seconds[stage.name] = (sum(os.times()[:4]) - start) / runs
    table = pd.read_parquet(folder / "data/stats/comparisons.parquet").query("kind == 'augmented'")
    names = table["method"].str.split("+").str[1]
    copies = [pd.read_parquet(folder / f"data/verify/{name}/nearest.parquet")["copy"].mean() for name in names]
    costs = {"cpu_seconds": [seconds[f"generate@{name}"] for name in names], "control_seconds": seconds["train_real"]}
    return table[SHOWN].assign(generator=names, copy_rate=copies, **costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=8)
    options, data, rows = parser.parse_args(), Path(os.environ["SYNTHTRIAL_DATA"]), []
    for images in (10, 50):
        for name, (file, subset) in SETS.items():
            found = cell(
                options.out.resolve() / f"{name}-{images}", data / file, subset, images, options.runs, options.seed
            )
            rows.append(found.assign(set=name, images=images))
            pd.concat(rows).to_csv(options.out / "map.csv", index=False)
    print(pd.concat(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
