"""Every generator, under the name that `method` takes."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from synthtrial.core.errors import nearest
from synthtrial.gen.autoencoder import TwoLevelAutoencoder
from synthtrial.gen.base import Generator, Options
from synthtrial.gen.cdcgan import ConditionalDcgan
from synthtrial.gen.dcgan import Dcgan
from synthtrial.gen.diffusion import Diffusion
from synthtrial.gen.folder import Folder
from synthtrial.gen.morph import Morph
from synthtrial.gen.placebo import Placebo
from synthtrial.gen.projected import ProjectedGan
from synthtrial.gen.vae import InterpolatingVae

GENERATORS: dict[str, type[Generator]] = {
    "projected": ProjectedGan,
    "diffusion": Diffusion,
    "morph": Morph,
    "dcgan": Dcgan,
    "cdcgan": ConditionalDcgan,
    "vae": InterpolatingVae,
    "autoencoder": TwoLevelAutoencoder,
    "folder": Folder,
    "placebo": Placebo,
}
for _kind in GENERATORS.values():
    _kind.options_type.model_fields["method"].description = ", ".join(GENERATORS)


def _own_options(given: object) -> object:
    if not isinstance(given, dict):
        return given
    method = str(given.get("method"))
    if method not in GENERATORS:
        raise ValueError(
            f"method '{method}' is none of {list(GENERATORS)}; did you mean '{nearest(method, GENERATORS)}'?"
        )
    return GENERATORS[method].options_type.model_validate(given)


AnyOptions = Annotated[SerializeAsAny[Options], BeforeValidator(_own_options)]
"""The options of whichever generator `method` names."""
