"""Who is in a simulated study, and which run tests them."""

from dataclasses import dataclass, field

import numpy as np

from synthtrial.stats.layout import Ints, Layout, codes
from synthtrial.stats.params import Primary


@dataclass(frozen=True)
class Setting:
    model: str
    """A key of `models.MODELS`."""
    patients: int
    runs: int
    folds: int = 0
    """0 for a given test set. More runs than folds repeat the cross-validation; fewer leave some folds out."""
    metric: Primary = "balanced_accuracy"
    shares: tuple[float, ...] = (0.75, 0.25)
    """Of the classes."""
    images: float = 3
    """The mean number a patient."""
    alike: float = 0.5
    """The share of an image's noise that belongs to its patient."""
    sites: bool = False
    """Groups hold images of every class, like hospitals or slides, so folds are not stratified."""
    drawn: int = field(default=0, repr=False)
    """Each run trains on this many patients of each class, and tests all others."""

    @property
    def design(self) -> str:
        return f"{self.folds} folds" if self.folds else "draws" if self.drawn else "test set"


@dataclass(frozen=True)
class Cohort:
    """Every image's patient and label, and the rows that are tested."""

    group: Ints
    label: Ints
    tested: np.ndarray
    """(runs, images): whether the run tests the image. With folds, it trains on all others."""
    layout: Layout


def draw_cohort(setting: Setting, rng: np.random.Generator) -> Cohort:
    count = setting.patients
    kind = np.searchsorted(np.cumsum(setting.shares), (np.arange(count) + 0.5) / count)
    group = np.repeat(np.arange(count), rng.geometric(1 / setting.images, count))  # a few patients have very many
    label = rng.choice(len(setting.shares), len(group), p=setting.shares) if setting.sites else kind[group]
    tested = np.ones((setting.runs, len(group)), bool)
    fold = np.empty(count, int)
    for run in range(setting.runs if setting.folds else 0):
        if run % setting.folds == 0:
            fold[np.argsort(kind + rng.random(count))] = np.arange(count) % setting.folds
        tested[run] = fold[group] == run % setting.folds
    for run in range(setting.runs if setting.drawn else 0):
        learned = [rng.choice(np.flatnonzero(kind == k), setting.drawn, replace=False) for k in np.unique(kind)]
        tested[run] = ~np.isin(group, learned)
    run_of, case = np.nonzero(tested)
    return Cohort(group, label, tested, Layout(run_of, case, codes(group[case]), label[case], len(setting.shares)))
