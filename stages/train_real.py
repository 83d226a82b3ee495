"""Train the arms that have no synthetic images: the controls."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.decompose import DecomposeOutput
from synthtrial.outputs.train import REAL_ARMS, TrainOutput
from synthtrial.train.arms import real_plans
from synthtrial.train.params import RealArms
from synthtrial.train.running import train_arms


def main() -> None:
    design, images, settings = DecomposeOutput().design(), CropOutput().images, params.read_fields("train", RealArms)
    plans, tune = real_plans(design, images, settings), "tuned_threshold" in settings.real_arms
    train_arms(design, images, plans, params.read("seed", int), TrainOutput(REAL_ARMS), tune=tune)


if __name__ == "__main__":
    run_stage(main)
