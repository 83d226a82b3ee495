"""A trained classifier's files."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from synthtrial.core.columns import SERIES, VALUE
from synthtrial.nets.params import Augmentation, Encoder


@dataclass(frozen=True)
class Fitted:
    weights: Path
    frozen: Encoder | None
    """The backbone that a head needs, when the weights are only a head."""
    augmentation: Augmentation | None = None
    """As it was used, with nothing left at `auto`."""

    @property
    def curves(self) -> Path:
        return self.weights.with_name("curves.parquet")

    @property
    def loss(self) -> float:
        """On validation images."""
        return pd.read_parquet(self.curves).query(f"{SERIES} == 'validation loss'")[VALUE].min()

    def snapshot(self, number: int) -> Fitted:
        return replace(self, weights=self.weights.with_suffix(f".{number}.safetensors"))
