"""The output of `first_look`."""

from pathlib import Path

from synthtrial.core.columns import IMAGE, LABEL
from synthtrial.outputs.files import HERE, Table

SUSPECTED, PROBABILITY = "suspected", "probability"


class FirstLookOutput:
    def __init__(self, study: Path = HERE) -> None:
        self.model = study / "models/first"
        self.doubts = Table(study / "data/first_look/doubts.parquet", [IMAGE, LABEL, SUSPECTED, PROBABILITY])
        """Images whose label is most likely wrong, the worst first. The probability is that of the given label."""
