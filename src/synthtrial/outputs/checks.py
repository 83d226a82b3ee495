"""The outputs of `check_params` and `check_design`. A `passed` file is constant: it only orders the stages."""

from pathlib import Path
from typing import Any

from synthtrial.outputs.files import HERE, Record


class ChecksOutput:
    def __init__(self, study: Path = HERE) -> None:
        self.params = Record(study / "data/check_params/params.json", dict[str, Any])
        """Every parameter, with the defaults filled in."""
        self.params_passed = Record(study / "data/check_params/passed", str)
        self.design_passed = Record(study / "data/check_design/passed", str)
