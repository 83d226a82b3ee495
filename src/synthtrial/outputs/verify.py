"""The output of `verify`, for one generator."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from synthtrial.core.columns import CONFIDENCE, LABEL, RUN, SOURCE, SUBCLASS, THRESHOLD
from synthtrial.outputs.files import HERE, Record, Table
from synthtrial.outputs.generate import SEEN, WANTED, GenerateOutput

VERIFIED = Path("data/verify")

RECOGNISED, EXAMINED = "recognised", "examined"
PASSED, ACCEPTED, UNVERIFIED = "passed", "accepted", "unverified"
"""Images that passed are accepted until there are enough. The unverified ones would be used with no check."""
REAL_ACCURACY, SYNTHETIC_ACCURACY = "real_accuracy", "synthetic_accuracy"
REAL, SYNTHETIC, UNSEEN, COMPARED, COMPARED_UNSEEN = "real", "synthetic", "unseen", "compared", "compared_unseen"
FID, KID, IS = "fid", "kid", "is"
PRECISION, RECALL, DENSITY, COVERAGE, DIVERSITY = "precision", "recall", "density", "coverage", "diversity"
FIGURES = (FID, KID, IS, PRECISION, RECALL, DENSITY, COVERAGE, DIVERSITY)
FLOOR = "_floor"
"""It follows a figure's name, for what real images score."""
COLLAPSED, COPY_RATE, COPY_RATE_UNSEEN = "collapse", "copy_rate", "copy_rate_unseen"
SIMILARITY, LEAD, COPY = "similarity", "lead", "copy"
X, Y = "x", "y"


@dataclass(frozen=True)
class QualitySummary:
    """One run's figures over all classes. One that cannot be had is None."""

    encoder: str
    size: int
    train_synthetic_test_real: float | None
    """This and the next two are balanced accuracies of linear classifiers on the encoder's features."""
    train_real_test_synthetic: float | None
    train_real_test_real: float | None
    tested_on: Literal["unseen", "seen"] | None
    """Whether the generator had seen the real images that they were tested on."""
    copy_rate: float | None
    copy_rate_unseen: float | None
    """The share of real images that the same rule flags."""
    copy_threshold: float | None
    copy_baseline: Literal["unseen", "left_out"]
    """Those real images: other patients', or seed images with each one's patient left out in turn."""


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class Membership:
    """How well the synthetic images tell the generator's seen patients from unseen ones, over all runs."""

    auc: Estimate
    """0.5 is chance."""
    found: float | None
    """The share of seen patients picked out when 1% of unseen ones are. None with under 100 unseen patients."""
    seen: int
    """Different patients, as is `unseen`."""
    unseen: int

    @property
    def gives_away(self) -> bool:
        return self.auc.ci_low > 0.5


@dataclass(frozen=True)
class StandardFid:
    """The Inception FID between so many synthetic and real images. None with under two of either."""

    fid: float | None
    synthetic: int
    real: int


@dataclass(frozen=True)
class Overall:
    """The figures that stand once for a generator."""

    membership: Membership | None
    """None with too few patients or images."""
    standard_fid: StandardFid | None
    """Of the first run's accepted images against its seed set, if `verify.standard_fid` asks for it."""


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
        decisions = [CONFIDENCE, RECOGNISED, PASSED, ACCEPTED, UNVERIFIED]
        self.verified = Table(folder / "verified.parquet", [*self.generated.candidates.columns, *decisions])
        self.acceptance = Table(
            folder / "acceptance.parquet",
            [RUN, SUBCLASS, WANTED, EXAMINED, ACCEPTED, THRESHOLD, REAL_ACCURACY, SYNTHETIC_ACCURACY],
        )
        counts = [SYNTHETIC, SEEN, UNSEEN, COMPARED, COMPARED_UNSEEN]
        figures = [name + suffix for name in FIGURES for suffix in ("", FLOOR)]
        self.quality = Table(
            folder / "quality.parquet", [LABEL, *counts, *figures, COLLAPSED, COPY_RATE, COPY_RATE_UNSEEN, RUN]
        )
        """A row a run and class."""
        self.nearest = Table(folder / "nearest.parquet", [SYNTHETIC, REAL, SIMILARITY, LEAD, COPY, RUN])
        """Each accepted image and the seed image that is most like it, both by their numbers."""
        self.pca = Table(folder / "pca.parquet", [SOURCE, LABEL, X, Y, RUN])
        """The encoded images on the real ones' first two principal axes. A source is real or synthetic."""
        self.summary = Record(folder / "summary.json", list[QualitySummary])
        """One for each run."""
        self.overall = Record(folder / "overall.json", Overall)

    def synthetic(self) -> Synthetic:
        made, summary = self.generated, self.generated.summary.load()
        return Synthetic(made.generator, made.images, self.verified.load(), summary.for_arms, summary.seed_images)
