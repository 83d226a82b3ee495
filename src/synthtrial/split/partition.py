"""Stratified partitions that never cut through a group."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from synthtrial.core.columns import GROUP, LABEL
from synthtrial.core.errors import UserError

TRIES = 50
FEWEST_TRAINING = 2
"""Images of each class."""


def folds_of(images: pd.DataFrame, count: int, seed: int) -> pd.Series:
    """A fold for each image, such that the other folds always hold enough of every class to train on."""
    groups = images[GROUP].nunique()
    if groups < count or images[LABEL].value_counts().max() < count:
        raise UserError(f"{groups} patients are too few for {count} folds. Lower split.folds, or add patients.")
    rng = np.random.default_rng(seed)
    for _ in range(TRIES):
        fold = pd.Series(0, images.index)
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=int(rng.integers(2**31)))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # a rare class: the audit says so
            for number, (_, tested) in enumerate(splitter.split(images, images[LABEL], images[GROUP])):
                fold.iloc[tested] = number
        sizes = pd.crosstab(fold, images[LABEL])
        left = sizes.sum() - sizes.max()
        if left.min() >= FEWEST_TRAINING and fold.nunique() == count:
            return fold
    raise UserError(
        f"No {count} folds leave every class in training: '{left.idxmin()}' comes from too few patients. "
        "Change split.folds, or leave the class out with data.subset."
    )


def drawn_from(images: pd.DataFrame, start: pd.Series, wanted: int, seed: int) -> pd.Series:
    """The images in `start`, and random groups until each class has `wanted` images. A sixth of a class is left."""
    counts = pd.crosstab(images[GROUP], images[LABEL])
    most, chosen = counts.sum().to_numpy() * 5 // 6, set(images.loc[start, GROUP])
    taken, rest = (
        counts.loc[list(chosen)].sum().to_numpy(),
        counts.drop(index=list(chosen)).sample(frac=1, random_state=seed),
    )
    for group, row in zip(rest.index, rest.to_numpy(), strict=True):
        if (taken < wanted)[row > 0].any() and (taken + row <= most)[row > 0].all():
            chosen.add(group)
            taken = taken + row
    return images[GROUP].isin(chosen)


def validation_of(
    images: pd.DataFrame, start: pd.Series, share: float, cap: int | None, seed: int, keep: int = FEWEST_TRAINING
) -> pd.Series:
    """Which images validate: those in `start`, and random groups while they bring each class nearer its target.

    A class always keeps at least half of its images for training. So a class from one slide is only in training.
    One with more than `keep` images keeps that many.
    """
    counts = pd.crosstab(images[GROUP], images[LABEL])
    totals = counts.sum().to_numpy()
    target = np.minimum(share * totals, cap or np.inf)
    most = np.minimum(totals // 2, totals - np.where(totals > keep, keep, FEWEST_TRAINING))
    chosen = set(images.loc[start, GROUP])
    taken = counts.loc[list(chosen)].sum().to_numpy()

    def cost(held: np.ndarray) -> float:
        return float((np.abs(held - target) / totals).sum() + 0.5 * (held == 0).sum())

    rest = counts.drop(index=list(chosen)).sample(frac=1, random_state=seed)
    for group, row in zip(rest.index, rest.to_numpy(), strict=True):
        if cost(taken + row) < cost(taken) and (taken + row <= most)[row > 0].all():
            chosen.add(group)
            taken = taken + row
    return images[GROUP].isin(chosen)
