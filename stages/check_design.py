"""Check the parameters that depend on the data, before anything is trained."""

from pathlib import Path

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.files import read_json, write_json
from synthtrial.core.stage import run_stage
from synthtrial.gen.params import Seeding
from synthtrial.gen.quota import seed_set
from synthtrial.stats.params import StatsParams


def main() -> None:
    design, seeding = Design.load(Path("data/split")), params.read_fields("gen", Seeding)
    params.read("stats", StatsParams).check_against(design.classes, read_json(Path("data/split/columns.json")))
    for run in design.runs:
        seed_set(design, run, seeding)
    write_json(Path("data/check_design/passed"), "The parameters suit the data.")


if __name__ == "__main__":
    run_stage(main)
