"""`model.json`, the description of a saved model. docs/model.md gives the format."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from synthtrial.core.errors import UserError
from synthtrial.core.files import read_json

FORMAT = 1

FileName = Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*\.safetensors$")]
"""A file in the model's own folder."""


class SavedSelector(BaseModel):
    """A selector is stored as its examples and refitted on loading: scikit-learn's own format is a pickle."""

    name: str
    seed: int
    examples: FileName
    encoder: FileName


class SavedSystem(BaseModel):
    name: str
    members: dict[str, FileName]
    selector: SavedSelector | None


class Manifest(BaseModel):
    format: int = FORMAT
    classes: list[str]
    channels: Literal[1, 3]
    stored_size: int
    fit: Literal["stretch", "pad"]
    size: int
    box: tuple[float, float, float, float]
    segmenter: FileName | None
    scale: float
    systems: list[SavedSystem]
    """One a run. The model's answer is the mean of theirs."""


def read_manifest(folder: Path) -> Manifest:
    path = folder / "model.json"
    if not path.is_file():
        raise UserError(f"{folder} is not a saved model: it has no model.json. A study saves one in models/best.")
    try:
        found = read_json(path)
        if found["format"] > FORMAT:
            raise UserError(
                f"{folder} has format {found['format']}, and this release reads {FORMAT}. Upgrade synthtrial."
            )
        return Manifest.model_validate(found)
    except (ValidationError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged: {error}") from None
