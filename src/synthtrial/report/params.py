"""The parameters that the report describes. It has no section of its own."""

from typing import Any

from pydantic import BaseModel

from synthtrial.crop.params import CropParams
from synthtrial.decompose.params import DecomposeParams
from synthtrial.gen.params import Drawing
from synthtrial.select.params import SelectParams
from synthtrial.split.params import SplitParams
from synthtrial.train.params import TrainParams
from synthtrial.verify.params import VerifyParams


class _Data(BaseModel):
    checksum: str | None


class _Gen(Drawing):
    generators: dict[str, Any]
    """Their options' types would import torch, and each generator describes itself."""


class Described(BaseModel):
    seed: int
    data: _Data
    crop: CropParams
    split: SplitParams
    decompose: DecomposeParams
    gen: _Gen
    verify: VerifyParams
    train: TrainParams
    select: SelectParams
