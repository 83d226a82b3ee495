"""Train the pool's further members, once a run."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.outputs.train import POOL, TrainOutput
from synthtrial.train.arms import pool_plans
from synthtrial.train.params import Pool
from synthtrial.train.running import train_arms


def main() -> None:
    design, images = SplitOutput().design(), CropOutput().images
    plans = pool_plans(design, images, params.read_fields("train", Pool))
    train_arms(design, images, plans, params.read("seed", int), TrainOutput(POOL))


if __name__ == "__main__":
    run_stage(main)
