"""The design of a study, as the stages after `split` see it. It holds no test labels."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from synthtrial.core.columns import IMAGE, LABEL, ORDER, ROLE, RUN, SHARED, SUBCLASS


@dataclass(frozen=True)
class Design:
    roles: pd.DataFrame
    """As `outputs.split` has them, with each image's `subclass`: an index, and -1 for test and external images."""
    classes: list[str]
    parents: list[int]
    """The class of each subclass."""

    def with_subclasses(self, found: pd.DataFrame) -> Design:
        roles = self.roles.drop(columns=SUBCLASS).merge(found, how="left").fillna({SUBCLASS: -1})
        each = (int(found[SUBCLASS].max()) + 1) // len(self.classes)
        parents = [label for label in range(len(self.classes)) for _ in range(each)]
        return replace(self, roles=roles.astype({SUBCLASS: int}), parents=parents)

    @property
    def runs(self) -> range:
        return range(self.roles[RUN].max() + 1)

    @property
    def decomposed(self) -> bool:
        return len(self.parents) > len(self.classes)

    def undecomposed(self) -> Design:
        return replace(
            self, roles=self.roles.assign(**{SUBCLASS: self.roles[LABEL]}), parents=[*range(len(self.classes))]
        )

    def first(self, runs: int | None) -> Design:
        """Only these runs, or all for None."""
        return replace(self, roles=self.roles[self.roles[RUN] < runs]) if runs else self

    def part(self, run: int, *roles: str) -> pd.DataFrame:
        """One run's images in these roles, role by role and in the order that `split` fixed."""
        ordered, positions = self._parts
        found = [positions[run, role] for role in roles if (run, role) in positions]
        return ordered.take(np.concatenate(found) if found else []).reset_index(drop=True)

    @functools.cached_property
    def _parts(self) -> tuple[pd.DataFrame, dict[Any, Any]]:
        ordered = self.roles.sort_values([ORDER, IMAGE])
        return ordered, ordered.groupby([RUN, ROLE]).indices

    def origin(self, run: int) -> int:
        """The run whose classifiers of real images this one uses: its own or, with a shared split, the first's."""
        return 0 if SHARED in self.roles else run

    def scored(self, run: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The images that a run's classifiers answer: those that validate, and those that test.

        They are predicted apart, so that validation numbers cannot depend on which test images share a batch.
        """
        origin = self.origin(run)
        validating, testing = self.part(origin, "val", "reserve"), self.part(origin, "test", "external")
        return validating.assign(**{RUN: run}), testing.assign(**{RUN: run})

    def name(self, subclass: int) -> str:
        label = self.parents[subclass]
        number = subclass - self.parents.index(label) + 1
        return f"{self.classes[label]} {number}" if self.decomposed else self.classes[label]


def rank_in_class(labels: np.ndarray) -> np.ndarray:
    """For each label, how many of the same come before it."""
    order, ranks = np.argsort(labels, kind="stable"), np.empty(len(labels), int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def in_turn(labels: np.ndarray, most: int) -> np.ndarray:
    """The positions of at most this many labels, taken from each class in turn, in their own order."""
    return np.sort(np.argsort(rank_in_class(labels), kind="stable")[:most])
