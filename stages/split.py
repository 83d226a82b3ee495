"""Give each image its role in each run, and seal the test labels."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.fetch import FetchOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.split.params import SplitParams
from synthtrial.split.roles import split
from synthtrial.split.sealing import write_split


def main() -> None:
    fetched, segmenter_images = FetchOutput(), CropOutput().segmenter_images.load()
    settings, runs, seed = params.read("split", SplitParams), params.read("runs", int), params.read("seed", int)
    write_split(split(fetched.manifest.load(), segmenter_images, settings, runs, seed), fetched, SplitOutput())


if __name__ == "__main__":
    run_stage(main)
