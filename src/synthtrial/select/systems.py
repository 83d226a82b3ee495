"""Systems: the ways in which trained models are put together to answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.arms import Arm, read_arms, weights_path
from synthtrial.core.design import Design
from synthtrial.nets.params import Encoder
from synthtrial.nets.training import Fitted, sized


@dataclass(frozen=True)
class Member:
    """One trained model of one run."""

    name: str
    fitted: Fitted
    probabilities: np.ndarray
    """For the run's validation, test and external images, in the design's order."""


@dataclass(frozen=True)
class Selection:
    """A selector as what it is fitted from, and the member that it picks for each image."""

    selector: str
    examples: Path
    seed: int
    picks: np.ndarray


@dataclass(frozen=True)
class System:
    """The members' soft vote or, with a selection, one member's answer for each image."""

    name: str
    members: list[Member]
    selection: Selection | None = None

    @property
    def probabilities(self) -> np.ndarray:
        stacked = np.stack([member.probabilities for member in self.members])
        return stacked[self.selection.picks, np.arange(stacked.shape[1])] if self.selection else stacked.mean(0)


def scored(design: Design, run: int) -> pd.DataFrame:
    return design.part(run, "val", "test", "external")


def load_arms(design: Design, folders: Sequence[Path], side: int) -> list[tuple[Arm, list[System]]]:
    """Each arm of the `train` stages, with its system in each run."""
    columns = [str(label) for label in range(len(design.classes))]
    loaded = []
    for folder in folders:
        for arm in read_arms(folder):
            table = pd.read_parquet(folder / "probabilities.parquet", filters=[("arm", "==", arm.name)])
            systems = []
            for run in design.runs:
                members = []
                for name, own in table[table["run"] == run].groupby("model", sort=False):
                    model = arm.models.get(str(name), {})
                    frozen = (
                        sized(Encoder(backbone=model["backbone"], size=model["size"]), side)
                        if model.get("frozen")
                        else None
                    )
                    fitted = Fitted(weights_path(folder, arm.name, str(name), run), frozen)
                    ordered = own.set_index("image").loc[scored(design, run)["image"], columns]
                    members.append(Member(str(name), fitted, ordered.to_numpy()))
                systems.append(System(arm.name, members))
            loaded.append((arm, systems))
    return loaded
