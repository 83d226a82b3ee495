"""Which real images a generator sees, and how many images it is asked for."""

import numpy as np
import pandas as pd

from synthtrial.core.columns import GROUP, LABEL, ROLE
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError
from synthtrial.gen.params import Seeding


def seed_set(design: Design, run: int, seeding: Seeding) -> pd.DataFrame:
    """The first `seed_size` images of each class."""
    offered = design.part(run, *(["train"] if seeding.seed_from == "train" else ["val", "train"]))
    if seeding.seed_size == "all":
        return offered
    sizes = offered[LABEL].value_counts()
    if sizes.min() < seeding.seed_size:
        raise UserError(
            f"gen.seed_size is {seeding.seed_size}, but run {run} has only {sizes.min()} images of class "
            f"'{design.classes[sizes.index[-1]]}' to draw it from. Set it to {sizes.min()} or less, or to all."
        )
    return offered.groupby(LABEL).head(seeding.seed_size)


def held_out(design: Design, run: int, seeds: pd.DataFrame) -> pd.DataFrame:
    """Real images of patients outside the seed set: from validation, and from training too if it took validation's."""
    offered = design.part(run, "val", *(["train"] if (seeds[ROLE] == "val").any() else []))
    return offered[~offered[GROUP].isin(seeds[GROUP])]


def quota(real: np.ndarray, parents: list[int], count: int | str) -> np.ndarray:
    """Images wanted for each subclass, given how many real training images each has."""
    match count:
        case "same":
            return real
        case "even":
            return real.max() - real
        case "below_mean":  # as in iDeComp: up to the smallest subclass that is not below the mean
            return (real[real >= real.mean()].min() - real).clip(0)
    return np.round(int(count) * real / np.bincount(parents, real)[parents]).astype(int)
