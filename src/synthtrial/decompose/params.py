"""The `decompose` section."""

from pydantic import Field, PositiveInt

from synthtrial.core.params import Section
from synthtrial.nets.params import Encoder


class DecomposeParams(Section):
    subclasses: PositiveInt = Field(1, description="clusters a class; 1 switches decomposition off")
    variance: float = Field(0.95, gt=0, lt=1, description="share of the features' variance that PCA keeps")
    encoder: Encoder = Field(Encoder(), description="the network whose features are clustered")
