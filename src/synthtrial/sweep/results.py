"""What the points of a sweep left in DVC's cache."""

import functools
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from dvc.api import DVCFileSystem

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
        return self.json("check_params/params")

    def json(self, name: str) -> Any:
        return json.loads(self._files.read_bytes(f"data/{name}.json"))

    def array(self, name: str) -> np.ndarray:
        with self._files.open(f"data/{name}.npy") as file:
            return np.load(file)

    def table(self, name: str) -> pd.DataFrame:
        """A stage's table. Of one with scores or predictions, only the test set's rows."""
        with self._files.open(f"data/{name}.parquet") as file:
            table = pd.read_parquet(file)
        return table.query("role == 'test'").drop(columns="role") if "role" in table else table


def joined(results: list[Result], tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The points' tables as one, with a first column for each key of the sweep."""
    keys = pd.DataFrame([{key: label(value) for key, value in result.point.items()} for result in results])
    return keys.join(pd.concat(tables, keys=keys.index).droplevel(1), how="inner").reset_index(drop=True)
