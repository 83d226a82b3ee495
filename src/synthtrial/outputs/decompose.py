"""The output of `decompose`."""

from pathlib import Path

from synthtrial.core.columns import IMAGE, RUN, SUBCLASS
from synthtrial.core.design import Design
from synthtrial.outputs.files import HERE, Table
from synthtrial.outputs.split import SplitOutput


class DecomposeOutput:
    def __init__(self, study: Path = HERE) -> None:
        self._split = SplitOutput(study)
        self.subclasses = Table(study / "data/decompose/subclasses.parquet", [RUN, IMAGE, SUBCLASS])
        """Of training and validation images. With k subclasses a class, class c has those from c * k."""

    def design(self) -> Design:
        return self._split.design().with_subclasses(self.subclasses.load())
