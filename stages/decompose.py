"""Divide each class into subclasses; one a class when switched off."""

from pathlib import Path

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.stage import run_stage
from synthtrial.decompose.params import DecomposeParams
from synthtrial.decompose.subclasses import write_subclasses


def main() -> None:
    write_subclasses(
        Design.load(Path("data/split")),
        Path("data/crop/images.npy"),
        params.read("decompose", DecomposeParams),
        params.read("seed", int),
        Path("data/decompose/subclasses.parquet"),
    )


if __name__ == "__main__":
    run_stage(main)
