"""Divide each class into subclasses; one a class when switched off."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.decompose.params import DecomposeParams
from synthtrial.decompose.subclasses import subclasses_of
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.decompose import DecomposeOutput
from synthtrial.outputs.split import SplitOutput


def main() -> None:
    settings, seed = params.read("decompose", DecomposeParams), params.read("seed", int)
    DecomposeOutput().subclasses.save(subclasses_of(SplitOutput().design(), CropOutput().images, settings, seed))


if __name__ == "__main__":
    run_stage(main)
