"""Cut out the region of interest, at study resolution."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.crop.cropping import crop_all
from synthtrial.crop.params import CropParams
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.fetch import FetchOutput


def main() -> None:
    crop_all(params.read("crop", CropParams), params.read("seed", int), FetchOutput(), CropOutput())


if __name__ == "__main__":
    run_stage(main)
