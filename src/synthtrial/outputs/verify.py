"""The output of `verify`, for one generator."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from synthtrial.outputs.files import HERE, Record, Table
from synthtrial.outputs.generate import GenerateOutput

VERIFIED = Path("data/verify")


@dataclass(frozen=True)
class Synthetic:
    """A generator's images with the verifier's decisions."""

    generator: str
    images: Path
    verified: pd.DataFrame
    for_arms: bool
    seed_images: int


class VerifyOutput:
    def __init__(self, generator: str, study: Path = HERE) -> None:
        self.generated, folder = GenerateOutput(generator, study), study / VERIFIED / generator
        decisions = "confidence recognised passed accepted unverified"
        self.verified = Table(folder / "verified.parquet", f"{self.generated.candidates.columns} {decisions}")
        """Images that `passed` are `accepted` until there are enough. `unverified` ones would be used with no check."""
        self.acceptance = Table(
            folder / "acceptance.parquet",
            "run subclass wanted examined accepted threshold real_accuracy synthetic_accuracy",
        )
        self.quality = Table(folder / "quality.parquet", "*")
        self.nearest = Table(folder / "nearest.parquet", "*")
        self.pca = Table(folder / "pca.parquet", "*")
        self.summary = Record(folder / "summary.json", list[dict[str, Any]])
        """The last four are each run's `quality.assess.Assessment`, with a column `run` or as a list. In `nearest`,
        `synthetic` and `real` are images' numbers."""

    def synthetic(self) -> Synthetic:
        made, summary = self.generated, self.generated.summary.load()
        return Synthetic(made.generator, made.images, self.verified.load(), summary.for_arms, summary.seed_images)
