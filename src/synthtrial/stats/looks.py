"""How often a test set has been scored. The more often, the less its best score means."""

import hashlib
from pathlib import Path

import pandas as pd


def count_look(labels: pd.DataFrame, predictions: pd.DataFrame, ledger: Path) -> int:
    """Note these predictions, and return how many different sets of predictions these test images have had.

    The ledger is a folder of empty files named by hashes, so experiments that run side by side can share it.
    """
    folder = ledger / _digest(labels[["image", "label"]])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _digest(predictions)).touch()
    return len(list(folder.iterdir()))


def _digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()).hexdigest()[:32]
