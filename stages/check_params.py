"""Validate all of params.yaml before any work starts."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.study.checking import prepare
from synthtrial.study.params import Params


def main() -> None:
    prepare(params.validate(params.load(), Params))


if __name__ == "__main__":
    run_stage(main)
