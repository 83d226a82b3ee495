"""Cut out the region of interest, at study resolution."""

from pathlib import Path

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.crop.cropping import crop_all
from synthtrial.crop.params import CropParams


def main() -> None:
    crop_all(params.read("crop", CropParams), params.read("seed", int), Path("data/fetch"), Path("data/crop"))


if __name__ == "__main__":
    run_stage(main)
