"""How often test images have been scored. The more often, the less their best score means."""

import hashlib
import os
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.cache import cache_dir
from synthtrial.core.columns import IMAGE, LABEL
from synthtrial.outputs.split import FILE_HASH, PIXEL_HASH
from synthtrial.outputs.stats import Finding
from synthtrial.stats.params import StatsParams

DECISIVE = {"metric", "family", "alpha", "margin", "unit", "extensions"}
"""The parameters that can change a verdict."""


def note_verdicts(labels: pd.DataFrame, findings: list[Finding], params: StatsParams) -> None:
    """A look at the verdicts alone. It counts until the whole study is scored, with the same verdicts."""
    _note(_early(labels, findings, params), labels)


def count_look(labels: pd.DataFrame, predictions: pd.DataFrame, findings: list[Finding], params: StatsParams) -> int:
    """Note this look, and count those that scored any of these images with other predictions or other rules.

    The ledger has a file a look, with its images' hashes, so experiments that run side by side can share it.
    """
    own = _entry(predictions, labels, params).with_suffix(".look")
    images, ledger = _note(own, labels), own.parent
    _early(labels, findings, params).with_suffix(".finished").touch()
    unfinished = [file for file in ledger.glob("*.early") if not file.with_suffix(".finished").exists()]
    files = [*ledger.glob("*.look"), *unfinished]
    looks = [file.name for file in files if np.isin(np.fromfile(file, np.int64), images).any()]
    # Releases up to 0.2 kept a folder for each test set, with an empty file for each table of predictions.
    earlier = [file.name for file in ledger.glob(f"{_digest(labels[[IMAGE, LABEL]])}/*")]
    count = len(looks) + sum(not any(look.startswith(name) for look in looks) for name in earlier)
    return max(count - (params.extensions or 0), 1)  # the interval allows for these


def _early(labels: pd.DataFrame, findings: list[Finding], params: StatsParams) -> Path:
    figures = pd.DataFrame({"": sorted(f"{one.method} {one.delta} {one.se}" for one in findings if one.verdict)})
    return _entry(figures, labels, params).with_suffix(".early")


def _entry(seen: pd.DataFrame, labels: pd.DataFrame, params: StatsParams) -> Path:
    rules = hashlib.sha256(params.model_dump_json(include=DECISIVE).encode()).hexdigest()[:16]
    return cache_dir() / "scored" / f"{_digest(seen)}-{rules}-{_digest(labels[[PIXEL_HASH]])}"


def _note(entry: Path, labels: pd.DataFrame) -> np.ndarray:
    images = labels[[PIXEL_HASH, FILE_HASH]].to_numpy(np.int64).ravel()
    entry.parent.mkdir(parents=True, exist_ok=True)
    images.tofile(part := entry.with_name(f"{os.getpid()}.part"))
    part.replace(entry)
    return images


def _digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()).hexdigest()[:32]
