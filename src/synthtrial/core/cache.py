"""Where finished jobs and downloads are kept."""

import os
from pathlib import Path


def cache_dir() -> Path:
    """A folder inside the study, outside git and DVC, that the copies of `dvc exp run --temp` share.

    It holds images and weights, so it stays beside the study's other data and out of the home folder.
    """
    if chosen := os.environ.get("SYNTHTRIAL_CACHE"):
        return Path(chosen)
    here = Path.cwd()
    # DVC makes its temporary copies under the study's own .dvc/tmp/exps.
    study = next((parent.parents[2] for parent in here.parents if parent.match(".dvc/tmp/exps")), here)
    return study / ".dvc" / "tmp" / "synthtrial"
