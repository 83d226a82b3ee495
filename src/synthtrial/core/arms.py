"""What a `train` stage leaves for the stages after it."""

from dataclasses import asdict, dataclass
from pathlib import Path

from synthtrial.core.design import Design
from synthtrial.core.files import read_json, write_json


@dataclass(frozen=True)
class Arm:
    """One way to train a classifier. A further pool member is an arm with one model and no control.

    Its folder holds `weights/ARM/MODEL/RUN.safetensors`, `curves.parquet`, and `probabilities.parquet` with the
    columns arm, model, run, image, role and one for each class index, for validation, test and external images.
    Members of the pool have their snapshots beside their weights, as `RUN.N.safetensors`.
    """

    name: str
    models: dict[str, dict[str, object]]
    """Each model's name and its parameters."""
    images: dict[str, int]
    """Real, seed and synthetic images in an average run."""
    augmented: bool
    control: str | None = None
    kind: str | None = None
    """The kind of its comparison with the control, as `stats.family` names it."""
    in_pool: bool = False
    tuned: bool = False
    """Its probabilities were fitted to the validation images, and it has no weights of its own."""

    def stored_as(self, design: Design, run: int) -> int:
        """The run under which a run's weights are stored. Runs that share a classifier share its file."""
        return run if self.images["synthetic"] else design.origin(run)


def write_arms(folder: Path, arms: list[Arm]) -> None:
    write_json(folder / "arms.json", [asdict(arm) for arm in arms])


def read_arms(folder: Path) -> list[Arm]:
    return [Arm(**arm) for arm in read_json(folder / "arms.json")]


def weights_path(folder: Path, arm: str, model: str, run: int) -> Path:
    return folder / "weights" / arm.replace(":", "-") / model / f"{run}.safetensors"
