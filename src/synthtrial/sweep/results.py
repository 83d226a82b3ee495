"""What the points of a sweep left in DVC's cache."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dvc.api import DVCFileSystem

from synthtrial.core.columns import ROLE
from synthtrial.outputs.checks import ChecksOutput
from synthtrial.outputs.files import Record, Table
from synthtrial.outputs.methods import Methods
from synthtrial.outputs.select import SelectOutput
from synthtrial.sweep.grid import Point, label


@dataclass(frozen=True, eq=False)
class Result:
    point: Point
    experiment: str

    @functools.cached_property
    def _files(self) -> DVCFileSystem:
        return DVCFileSystem(".", rev=self.experiment)

    @functools.cached_property
    def params(self) -> dict[str, Any]:
        return self.record(ChecksOutput().params)

    def record[T](self, file: Record[T]) -> T:
        with self._files.open(file.path.as_posix()) as stream:
            return file.load(stream)

    def array(self, path: Path) -> np.ndarray:
        with self._files.open(path.as_posix()) as stream:
            return np.load(stream)

    def table(self, file: Table) -> pd.DataFrame:
        """Of a table with scores or predictions, only the test set's rows."""
        with self._files.open(file.path.as_posix()) as stream:
            table = file.load(stream)
        return table.query(f"{ROLE} == 'test'").drop(columns=ROLE) if ROLE in table else table


def methods_of(results: list[Result]) -> Methods:
    return {name: one for result in results for name, one in result.record(SelectOutput().methods).items()}


def joined(results: list[Result], tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The points' tables as one, with a first column for each key of the sweep."""
    keys = pd.DataFrame([{key: label(value) for key, value in result.point.items()} for result in results])
    return keys.join(pd.concat(tables, keys=keys.index).droplevel(1), how="inner").reset_index(drop=True)
