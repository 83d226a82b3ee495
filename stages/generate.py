"""Fit one generator in every run, and draw its candidates."""

import tempfile
from pathlib import Path

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.stage import run_stage
from synthtrial.data.reading import read_folder
from synthtrial.gen.generating import generate
from synthtrial.gen.outside import read_source
from synthtrial.gen.params import Drawing
from synthtrial.gen.registry import AnyOptions


def main(generator: str) -> None:
    design = Design.load(Path("data/split"), Path("data/decompose/subclasses.parquet"))
    images, out = Path("data/crop/images.npy"), Path("data/generate", generator)
    options, drawing = params.read(f"gen.generators.{generator}", AnyOptions), params.read_fields("gen", Drawing)
    with tempfile.TemporaryDirectory() as scratch:
        outside = read_source(design, images, options, read_folder, Path(scratch))
        generate(design, images, options, drawing, params.read("seed", int), outside, out)


if __name__ == "__main__":
    run_stage(main)
