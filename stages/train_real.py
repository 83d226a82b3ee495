"""Train the arms that have no synthetic images: the controls."""

from pathlib import Path

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.stage import run_stage
from synthtrial.train.arms import real_plans
from synthtrial.train.params import RealArms
from synthtrial.train.running import train_arms


def main() -> None:
    design = Design.load(Path("data/split"), Path("data/decompose/subclasses.parquet"))
    images, settings = Path("data/crop/images.npy"), params.read_fields("train", RealArms)
    plans, tune = real_plans(design, images, settings), "tuned_threshold" in settings.real_arms
    train_arms(design, images, plans, params.read("seed", int), Path("data/train/real"), tune=tune)


if __name__ == "__main__":
    run_stage(main)
