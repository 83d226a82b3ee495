"""Read the study's images and labels, join patients and copies into groups, and audit them."""

from pathlib import Path

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.data.fetch import fetch
from synthtrial.data.finding.inputs import renew_links
from synthtrial.data.params import DataParams
from synthtrial.outputs.fetch import FetchOutput


def main() -> None:
    data = params.read("data", DataParams)
    renew_links(data, Path())
    fetch(data, FetchOutput())


if __name__ == "__main__":
    run_stage(main)
