"""The `data` section of `params.yaml`."""

from synthtrial.data.decoding.params import Decoding
from synthtrial.data.finding.params import PHANTOM, SourceParams

__all__ = ["PHANTOM", "DataParams"]


class DataParams(SourceParams, Decoding):
    pass
