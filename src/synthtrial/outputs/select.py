"""The output of `select`. Its tables hold methods by name, and `methods` says what each is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from synthtrial.core.columns import CHANCE, GROUP, IMAGE, LABEL, PREDICTION, ROLE, RUN, SOURCE
from synthtrial.outputs.files import HERE, Record, Table
from synthtrial.outputs.methods import METHOD, Comparison, Methods

SCORE, MEMBER, SHARE, ACCURACY = "score", "member", "share", "accuracy"


@dataclass(frozen=True)
class BestSystem:
    system: str
    members: list[dict[str, str]]
    """Each one's `name` and `weights`."""
    selector: dict[str, Any] | None
    """Its name, seed, encoder and components, and the file of its examples."""
    stack: dict[str, list[Any]] | None
    """A weight and a bias."""
    temperature: float


class SelectOutput:
    def __init__(self, study: Path = HERE) -> None:
        self._folder = folder = study / "data/select"
        self.methods = Record(folder / "methods.json", Methods)
        self.comparisons = Record(folder / "comparisons.json", list[Comparison])
        answer = [METHOD, PREDICTION, f"{CHANCE}*"]
        self.predictions = Table(folder / "predictions.parquet", [RUN, IMAGE, ROLE, *answer])
        """Of test and external images, with a probability for each class by name."""
        self.held_out = Table(folder / "held_out.parquet", [RUN, IMAGE, LABEL, GROUP, *answer])
        """Of the validation images on which systems are chosen. `label` is an index."""
        self.validation = Table(folder / "validation.parquet", [METHOD, RUN, SCORE, "system"])
        """Balanced accuracy on those images, and the system that the method stands for in that run."""
        self.picks = Table(folder / "picks.parquet", [METHOD, RUN, MEMBER, SHARE])
        self.sources = Table(folder / "sources.parquet", [SOURCE, RUN, MEMBER, ACCURACY])
        """On `validation` images, and on those that each source's selectors learn from."""
        self.best = Record(folder / "best.json", list[BestSystem])
        """A system a run."""

    def examples(self, run: int) -> Path:
        return self._folder / f"selector-{run}.safetensors"

    def compact_predictions(self) -> pd.DataFrame:
        """With names as categories, since there may be millions of rows."""
        return self.predictions.load(read_dictionary=[METHOD, ROLE, PREDICTION])
