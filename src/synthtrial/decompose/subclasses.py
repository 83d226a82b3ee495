"""The table of subclasses."""

from pathlib import Path

from synthtrial.core.design import Design
from synthtrial.decompose.params import DecomposeParams


def write_subclasses(design: Design, images: Path, params: DecomposeParams, seed: int, file: Path) -> None:
    """Columns run, image and subclass, for training and validation images. Class c has the subclasses from c * k."""
    if params.subclasses > 1:
        from synthtrial.decompose.clusters import find_subclasses  # switched off, the stage needs no torch

        table = find_subclasses(design, images, params, seed)
    else:
        table = design.roles[design.roles["label"] >= 0]
    file.parent.mkdir(parents=True, exist_ok=True)
    table[["run", "image", "subclass"]].to_parquet(file, index=False)
