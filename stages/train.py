"""Train the arms that have one generator's images."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.decompose import DecomposeOutput
from synthtrial.outputs.train import SYNTHETIC_ARMS, TrainOutput
from synthtrial.outputs.verify import VerifyOutput
from synthtrial.train.arms import synthetic_plans
from synthtrial.train.params import SyntheticArms
from synthtrial.train.running import train_arms


def main(generator: str) -> None:
    design, images, made = DecomposeOutput().design(), CropOutput().images, VerifyOutput(generator).synthetic()
    plans = synthetic_plans(design, images, params.read_fields("train", SyntheticArms), made)
    train_arms(design, images, plans, params.read("seed", int), TrainOutput(SYNTHETIC_ARMS / generator))


if __name__ == "__main__":
    run_stage(main)
