"""The output of `ship`. `model.manifest` describes what the folder holds."""

from pathlib import Path

MODEL = Path("models/best")
