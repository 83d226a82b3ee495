"""The table of subclasses."""

from pathlib import Path

import pandas as pd

from synthtrial.core.columns import LABEL
from synthtrial.core.design import Design
from synthtrial.decompose.params import DecomposeParams


def subclasses_of(design: Design, images: Path, params: DecomposeParams, seed: int) -> pd.DataFrame:
    if params.subclasses == 1:
        return design.roles[design.roles[LABEL] >= 0]
    from synthtrial.decompose.clusters import find_subclasses  # switched off, the stage needs no torch

    return find_subclasses(design, images, params, seed)
