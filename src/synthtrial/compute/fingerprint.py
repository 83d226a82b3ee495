"""The hash that names a job's result: its arguments' content, its code and what else can change its numbers."""

import dataclasses
import functools
import hashlib
import re
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.requirements import installed

OUR_CODE = Path(__file__).parents[1]
LIBRARIES = (
    *("deslib", "diffusers", "numpy", "pandas", "pillow", "scikit-learn", "scipy", "segmentation-models-pytorch"),
    *("timm", "torch", "torch-fidelity", "torchvision", "huggingface-hub", "open-clip-torch", "peft", "transformers"),
)
"""Every library that is used inside a job. Some are extras."""


def fingerprint(module: str, arguments: object) -> str:
    parts = (_code(module.split(".")[1]), machine(), _content(arguments))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _content(value: object) -> object:
    match value:
        case Rows():
            return value.digest
        case Path():
            return _digest(value)
        case np.ndarray() if value.dtype != object:
            return value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).hexdigest()
        case BaseModel():
            files = filter(Path.is_file, getattr(value, "local_files", list)())  # an encoder's own weights
            digests = [_kept_digest(file.resolve(), file.stat().st_ctime_ns) for file in files]
            return value.model_dump_json(serialize_as_any=True), digests
        case dict():
            return [(key, _content(item)) for key, item in value.items()]
        case list() | tuple():
            return [_content(item) for item in value]
        case None | str() | int() | float():
            return value
    if dataclasses.is_dataclass(value):
        return _content(vars(value))
    raise TypeError(f"A job cannot take a {type(value).__name__}: its content cannot be hashed.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _kept_digest(path: Path, changed: int) -> str:
    """Hundreds of jobs may name the same gigabytes."""
    return _digest(path)


@functools.cache
def _code(package: str) -> str:
    """A hash of a package's source, and of every package of ours that it imports."""
    source = "".join(file.read_text(encoding="utf-8") for file in sorted((OUR_CODE / package).rglob("*.py")))
    imported = sorted(set(re.findall(r"from synthtrial\.(\w+)", source)) - {package})
    return hashlib.sha256("".join([source, *map(_code, imported)]).encode()).hexdigest()


@functools.cache
def machine() -> tuple[object, ...]:
    return (
        hardware.device().type,
        hardware.has_bf16(),
        hardware.threads(),
        torch.__version__,
        *map(installed, LIBRARIES),
    )
