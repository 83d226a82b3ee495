"""Train the selectors, choose each run's best system, and collect every method's predictions."""

from pathlib import Path

import pandas as pd

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.stage import run_stage
from synthtrial.select.collecting import select
from synthtrial.select.params import SelectParams
from synthtrial.select.sources import Source


def main() -> None:
    generators = list(params.read("gen.generators", dict))
    trained = [Path("data/train", name) for name in ("real", "pool", *(f"synthetic/{name}" for name in generators))]
    synthetic = [
        Source(
            f"sas:{name}",
            Path(f"data/generate/{name}/images.npy"),
            pd.read_parquet(f"data/verify/{name}/verified.parquet")
            .query("accepted")
            .sort_values("draw", kind="stable"),
        )
        for name in generators
    ]
    seeds = pd.read_parquet(f"data/generate/{generators[0]}/real.parquet").query("seen")  # the same for all generators
    design, images = Design.load(Path("data/split")), Path("data/crop/images.npy")
    settings, seed = params.read("select", SelectParams), params.read("seed", int)
    select(design, images, trained, seeds, synthetic, settings, seed, Path("data/select"))


if __name__ == "__main__":
    run_stage(main)
