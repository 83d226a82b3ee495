"""The outputs of `train_real`, `train_pool` and `train`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from synthtrial.core.columns import CURVE, IMAGE, ROLE, RUN
from synthtrial.core.design import Design
from synthtrial.outputs.files import HERE, Record, Table
from synthtrial.outputs.methods import Method

TRAINED = Path("data/train")
REAL_ARMS, POOL, SYNTHETIC_ARMS = TRAINED / "real", TRAINED / "pool", TRAINED / "synthetic"
ARM, MODEL_NAME, TRIAL = "arm", "model", "trial"


@dataclass(frozen=True)
class Cost:
    """Of one member in one run."""

    encoder: dict[str, Any]
    freeze: float | None
    """The share of its weights that stays fixed. None for a head on frozen features."""
    trained: int
    answered: int
    """Images that pass through the network while it is fitted, with and without a backward pass. Passes that
    cached activations spare are taken off `answered`."""
    views: int
    """Passes for one answer."""
    weights: int
    forward: int
    step: int
    """Floating-point operations for one image, without and with the backward pass."""


@dataclass(frozen=True)
class Arm:
    """One way to train a classifier. A further member of the pool is an arm with one model and no control."""

    method: Method
    models: dict[str, dict[str, Any]]
    """Each model's name and its parameters."""
    images: dict[str, int]
    """Real, seed and synthetic images in an average run."""
    augmentations: list[dict[str, Any]]
    """For each run, as it was used."""
    in_pool: bool = False
    costs: dict[str, Cost] = field(default_factory=dict)
    """Of each model that is in the pool."""
    finalist: list[bool] = field(default_factory=list)
    """For each run, whether it got all its steps. Empty if it ran in no heat."""
    refitted: bool = False
    """Its saved weights, which answer the test images, also learned from the validation images where it is a finalist.
    Its answers for validation images come from the fit before."""
    shares: list[list[float]] = field(default_factory=list)
    """For each trial and class, the share of its training examples that are synthetic in an average run."""

    @property
    def tuned(self) -> bool:
        """Whether its probabilities were fitted to the validation images. It then has no weights of its own."""
        return self.method.variant == "tuned_threshold"

    def stored_as(self, design: Design, run: int) -> int:
        """The run under which a run's weights are stored. Runs that share a classifier share its file."""
        return run if self.images["synthetic"] else design.origin(run)


class TrainOutput:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.arms = Record(folder / "arms.json", list[Arm])
        """If there is none, the tables are not written."""
        self.probabilities = Table(folder / "probabilities.parquet", [RUN, IMAGE, ROLE, ARM, MODEL_NAME, "[0-9]*"])
        """Of validation, test and external images, with a column for each class's index."""
        self.curves = Table(folder / "curves.parquet", [*CURVE, TRIAL, ARM, MODEL_NAME, RUN])

    @classmethod
    def all(cls, generators: Iterable[str], study: Path = HERE) -> list[TrainOutput]:
        real, *synthetic = cls.on_trial(generators, study)
        return [real, cls(study / POOL), *synthetic]

    @classmethod
    def on_trial(cls, generators: Iterable[str], study: Path = HERE) -> list[TrainOutput]:
        """All but the pool's."""
        return [cls(study / folder) for folder in (REAL_ARMS, *(SYNTHETIC_ARMS / name for name in generators))]

    def weights(self, arm: Arm, model: str, run: int) -> Path:
        return self._folder / "weights" / arm.method.file_name / model / f"{run}.safetensors"
