"""Give each image its role in each run, and seal the test labels."""

from pathlib import Path

import pandas as pd

from synthtrial.core import params
from synthtrial.core.files import read_json
from synthtrial.core.stage import run_stage
from synthtrial.core.terminal import notices
from synthtrial.split.params import SplitParams
from synthtrial.split.roles import split
from synthtrial.split.sealing import write_split


def main() -> None:
    manifest = pd.read_parquet("data/fetch/manifest.parquet")
    taught = read_json(Path("data/crop/taught.json"))
    result = split(
        manifest, taught, params.read("split", SplitParams), params.read("runs", int), params.read("seed", int)
    )
    write_split(result, manifest, Path("data/split"))
    for note in result.notes:
        notices.print(note)


if __name__ == "__main__":
    run_stage(main)
