"""Train the pool's further members, once a run."""

from pathlib import Path

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.stage import run_stage
from synthtrial.train.arms import pool_plans
from synthtrial.train.params import Pool
from synthtrial.train.running import train_arms


def main() -> None:
    design, images = Design.load(Path("data/split")), Path("data/crop/images.npy")
    plans = pool_plans(design, images, params.read_fields("train", Pool))
    train_arms(design, images, plans, params.read("seed", int), Path("data/train/pool"))


if __name__ == "__main__":
    run_stage(main)
