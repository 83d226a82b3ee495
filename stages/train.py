"""Train the arms that have one generator's images."""

from pathlib import Path

import pandas as pd

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.files import read_json
from synthtrial.core.stage import run_stage
from synthtrial.train.arms import synthetic_plans
from synthtrial.train.params import SyntheticArms
from synthtrial.train.running import train_arms


def main(generator: str) -> None:
    design = Design.load(Path("data/split"), Path("data/decompose/subclasses.parquet"))
    images, made = Path("data/crop/images.npy"), Path("data/generate", generator)
    summary, verified = read_json(made / "summary.json"), pd.read_parquet(f"data/verify/{generator}/verified.parquet")
    plans = synthetic_plans(
        design, images, params.read_fields("train", SyntheticArms), generator, made / "images.npy", verified
    )
    # A generator that has seen validation images may teach selectors, but no arm.
    plans = plans if summary["for_arms"] else []
    out = Path("data/train/synthetic", generator)
    train_arms(design, images, plans, params.read("seed", int), out, seed_images=summary["seed_images"])


if __name__ == "__main__":
    run_stage(main)
