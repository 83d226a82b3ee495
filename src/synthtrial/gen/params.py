"""The `gen` section."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt, SerializeAsAny

from synthtrial.core.errors import nearest
from synthtrial.core.params import Name, Section
from synthtrial.gen.base import Options
from synthtrial.gen.registry import GENERATORS
from synthtrial.nets.params import Encoder


def _own_options(given: object) -> object:
    if not isinstance(given, dict):
        return given
    method = str(given.get("method"))
    if method not in GENERATORS:
        raise ValueError(f"method '{method}' is none of {list(GENERATORS)}; did you mean '{nearest(method, GENERATORS)}'?")
    return GENERATORS[method].options_type.model_validate(given)


AnyOptions = Annotated[SerializeAsAny[Options], BeforeValidator(_own_options)]


class Drawing(Section):
    """What all generators of a study have in common."""

    seed_size: Annotated[int, Field(ge=2)] | Literal["all"] = Field(
        "all", description="real images a class that a generator may see, or all"
    )
    seed_from: Literal["train", "validation"] = Field(
        "train", description="train, or validation first: then only selectors use the images, and no arm does"
    )
    count: PositiveInt | Literal["same", "even", "below_mean"] = Field(
        200, description="images a class; or same (as real), even (up to the largest), below_mean (small ones only)"
    )
    draws: PositiveInt = Field(2, description="most candidates drawn for each image that the verifier is to accept")
    encoder: Encoder = Field(Encoder(), description="the network behind the FID or IS that chooses a checkpoint")


class GenParams(Drawing):
    generators: dict[Name, AnyOptions] = Field(
        {"dcgan": {"method": "dcgan"}},  # type: ignore[dict-item]
        min_length=1,
        validate_default=True,
        description="the generators on trial, each under a name of your choice",
    )
