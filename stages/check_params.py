"""Validate all of params.yaml before any work starts."""

from pathlib import Path

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.study.checking import prepare
from synthtrial.study.params import Params


def main() -> None:
    per_generator = [Path("data/generate"), Path("data/verify"), Path("data/train/synthetic")]
    prepare(params.validate(params.load(), Params), per_generator, Path("data/check_params"))


if __name__ == "__main__":
    run_stage(main)
