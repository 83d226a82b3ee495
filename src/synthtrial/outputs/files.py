"""A stage's table or record, which knows where it lies and what it holds."""

import fnmatch
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pandas as pd
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from synthtrial.core.files import write_json

HERE = Path()
"""Stages run at the top of the study."""


@dataclass(frozen=True)
class Table:
    """A Parquet file. A column's name with `*` stands for any number of columns, or none."""

    path: Path
    columns: list[str] = field(compare=False)

    def of(self, rows: Iterable[Any]) -> pd.DataFrame:
        return pd.DataFrame(list(rows), columns=self.columns)

    def save(self, table: pd.DataFrame) -> None:
        groups = (fnmatch.filter(table.columns, name) if "*" in name else [name] for name in self.columns)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        table[[name for group in groups for name in group]].to_parquet(self.path, index=False)

    def load(self, stream: IO[bytes] | None = None, **options: Any) -> pd.DataFrame:
        """`stream` is the file as another experiment has it."""
        return pd.read_parquet(stream or self.path, **options)


@dataclass(frozen=True)
class Record[T]:
    """A JSON file."""

    path: Path
    kind: type[T]

    def save(self, value: T) -> None:
        write_json(self.path, to_jsonable_python(value))

    def load(self, stream: IO[bytes] | None = None) -> T:
        return TypeAdapter(self.kind).validate_json(stream.read() if stream else self.path.read_bytes())
