"""Systems: the ways in which trained models are put together to answer."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.columns import CHANCE, PREDICTION, prefixed
from synthtrial.core.design import Design
from synthtrial.nets.fitted import Fitted
from synthtrial.outputs.methods import METHOD, Method
from synthtrial.select.calibration import combine


@dataclass(frozen=True)
class Member:
    """One trained model of one run."""

    name: str
    fitted: Fitted
    probabilities: np.ndarray
    """For the run's scored images."""
    finalist: bool = True
    """False if it lost a heat, and so had only a part of its steps."""


@dataclass(frozen=True)
class Selection:
    """A selector as what it is fitted from, and the member that it picks for each scored image."""

    selector: str
    descriptors: np.ndarray
    rows: np.ndarray
    members: np.ndarray
    """Its examples: the member to trust for each of these rows of the descriptors."""
    seed: int
    components: int | None
    picks: np.ndarray


@dataclass(frozen=True)
class System:
    """The members' soft vote or, with a selection, one member's answer for each image."""

    method: Method
    members: list[Member]
    selection: Selection | None = None
    stack: tuple[np.ndarray, np.ndarray] | None = None
    """The weight and bias that `calibration.combine` takes."""
    answers: np.ndarray | None = None
    """The probabilities of a system that has worked them out in some other way."""

    @property
    def probabilities(self) -> np.ndarray:
        if self.answers is not None:
            return self.answers
        return combine(opinions_of(self.members), self.selection.picks if self.selection else None)


def opinions_of(members: list[Member]) -> np.ndarray:
    return np.stack([member.probabilities for member in members])


def scored(design: Design, run: int) -> pd.DataFrame:
    """The images that every system answers: those that validate, then those that test."""
    return pd.concat(design.scored(run), ignore_index=True)


def scored_rows(design: Design, images: Path, run: int) -> list[Rows]:
    return [Rows.of(images, part) for part in design.scored(run)]


def answers_of(
    systems: dict[Method, System], asked: pd.DataFrame, positions: np.ndarray, classes: list[str]
) -> pd.DataFrame:
    """A row for each method and each of these positions among a run's scored images."""
    chances = np.concatenate([system.probabilities[positions] for system in systems.values()])
    table = asked.iloc[np.tile(positions, len(systems))].assign(
        **{METHOD: np.repeat([method.name for method in systems], len(positions))}
    )
    table[PREDICTION] = np.take(classes, chances.argmax(1))
    table[prefixed(CHANCE, classes)] = chances.astype(np.float32)
    return table
