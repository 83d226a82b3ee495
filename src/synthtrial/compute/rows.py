"""A job's view of a stored array: some of its rows, and nothing else."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.columns import IMAGE


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows `index` of the `.npy` file at `path`. A job that is given training rows cannot see test rows."""

    path: Path
    index: np.ndarray

    @classmethod
    def whole(cls, path: Path) -> Rows:
        return cls(path, np.arange(len(_mapped(path))))

    @classmethod
    def of(cls, path: Path, table: pd.DataFrame) -> Rows:
        """The rows that a table's `image` column names."""
        return cls(path, table[IMAGE].to_numpy(int))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, positions: np.ndarray | slice) -> np.ndarray:
        return _mapped(self.path)[self.index[positions]]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *_mapped(self.path).shape[1:])

    def take(self, positions: np.ndarray | slice) -> Rows:
        return Rows(self.path, self.index[positions])

    @functools.cached_property
    def digest(self) -> str:
        """A hash of these rows' content, whatever else the file holds."""
        digest = hashlib.sha256(str(self.shape).encode())
        for batch in batches(self, 32):
            digest.update(batch.tobytes())
        return digest.hexdigest()


def batches(rows: Rows | np.ndarray, size: int) -> Iterator[np.ndarray]:
    for start in range(0, len(rows), size):
        yield rows[start : start + size]


def _mapped(path: Path) -> np.ndarray:
    return np.load(path, mmap_mode="r")


def united[Key](asked: Iterable[tuple[Key, Rows]]) -> dict[Key, Rows]:
    """For each key, the rows that are asked for under it, once each and in order. They are all of one array."""
    parts = defaultdict(list)
    for key, rows in asked:
        parts[key].append(rows)
    return {key: Rows(own[0].path, np.unique(np.concatenate([one.index for one in own]))) for key, own in parts.items()}
