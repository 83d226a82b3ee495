"""The output of `generate`, for one generator."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.columns import CURVE, GROUP, IMAGE, LABEL, ROLE, RUN, SUBCLASS
from synthtrial.outputs.files import HERE, Record, Table

GENERATED = Path("data/generate")
DRAW, WANTED = "draw", "wanted"
"""An image's turn within its subclass, and how many of that subclass are to be accepted."""
PARENT_A, PARENT_B, WEIGHT = "parent_a", "parent_b", "weight"
"""Real images or -1, and the first one's share."""
EXEMPT = "exempt"
"""The verifier rejects no such image."""
SOFT = "soft_"
"""With soft labels, it precedes the number of a subclass, for its probability."""
SEEN = "seen"


def soft_labels(table: pd.DataFrame) -> np.ndarray | None:
    """The probabilities that each image is to be learned with, if its generator gave any."""
    found = table.filter(like=SOFT)
    return found.to_numpy(float) if len(found.columns) else None


@dataclass(frozen=True)
class GeneratorSummary:
    method: str
    for_arms: bool
    """False if it learned from validation images, on which arms choose their weights."""
    made_elsewhere: bool
    learned_elsewhere: bool
    """Its weights, or the images that it learned from, came from outside the study."""
    seed_images: int
    notes: list[str]
    description: str
    """For the methods text. It follows "Synthetic images came from"."""
    strip: tuple[str, str]
    """The title and caption of its strips."""


class GenerateOutput:
    def __init__(self, generator: str, study: Path = HERE) -> None:
        self.generator, self.folder = generator, study / GENERATED / generator
        self.images = self.folder / "images.npy"
        self.candidates = Table(
            self.folder / "candidates.parquet",
            [IMAGE, RUN, LABEL, SUBCLASS, DRAW, WANTED, PARENT_A, PARENT_B, WEIGHT, EXEMPT, f"{SOFT}*"],
        )
        self.real = Table(self.folder / "real.parquet", [RUN, IMAGE, ROLE, LABEL, SUBCLASS, GROUP, SEEN])
        """The seed set, which is `seen`, and the real images that were held out of it."""
        self.curves = Table(self.folder / "curves.parquet", [*CURVE, RUN, SUBCLASS])
        self.summary = Record(self.folder / "summary.json", GeneratorSummary)
        self.strips = self.folder / "strips.npy"
        """For some methods, a row of images for each subclass that shows how the method works."""
