"""How often test images have been scored. The more often, the less their best score means."""

import hashlib
import os

import numpy as np
import pandas as pd

from synthtrial.core.cache import cache_dir
from synthtrial.core.columns import IMAGE, LABEL
from synthtrial.outputs.split import FILE_HASH, PIXEL_HASH
from synthtrial.stats.params import StatsParams

DECISIVE = {"metric", "family", "alpha", "margin", "unit", "extensions"}
"""The parameters that can change a verdict."""


def count_look(labels: pd.DataFrame, predictions: pd.DataFrame, params: StatsParams) -> int:
    """Note this look, and count those that scored any of these images with other predictions or other rules.

    The ledger has a file a look, with its images' hashes, so experiments that run side by side can share it.
    """
    ledger, answers = cache_dir() / "scored", _digest(predictions)
    rules = hashlib.sha256(params.model_dump_json(include=DECISIVE).encode()).hexdigest()[:16]
    images = labels[[PIXEL_HASH, FILE_HASH]].to_numpy(np.int64).ravel()
    ledger.mkdir(parents=True, exist_ok=True)
    images.tofile(unfinished := ledger / f"{os.getpid()}.part")
    unfinished.replace(ledger / f"{answers}-{rules}-{_digest(labels[[PIXEL_HASH]])}.look")
    looks = [file.name for file in ledger.glob("*.look") if np.isin(np.fromfile(file, np.int64), images).any()]
    # Releases up to 0.2 kept a folder for each test set, with an empty file for each table of predictions.
    earlier = [file.name for file in ledger.glob(f"{_digest(labels[[IMAGE, LABEL]])}/*")]
    count = len(looks) + sum(not any(look.startswith(name) for look in looks) for name in earlier)
    return max(count - (params.extensions or 0), 1)  # the interval allows for these


def _digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()).hexdigest()[:32]
