"""Train the selectors, choose each run's best system, and collect every method's predictions."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.select import SelectOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.select.collecting import select
from synthtrial.select.params import SelectParams


def main() -> None:
    generators, settings = list(params.read("gen.generators", dict)), params.read("select", SelectParams)
    design, pool_runs, seed = (
        SplitOutput().design(),
        params.read("train.pool_runs", int | None),
        params.read("seed", int),
    )
    select(design, pool_runs, CropOutput().images, generators, settings, seed, SelectOutput())


if __name__ == "__main__":
    run_stage(main)
