"""Every generator, under the name that `method` takes."""

from synthtrial.gen.autoencoder import TwoLevelAutoencoder
from synthtrial.gen.base import Generator
from synthtrial.gen.cdcgan import ConditionalDcgan
from synthtrial.gen.dcgan import Dcgan
from synthtrial.gen.folder import Folder
from synthtrial.gen.vae import InterpolatingVae

GENERATORS: dict[str, type[Generator]] = {
    "dcgan": Dcgan,
    "cdcgan": ConditionalDcgan,
    "vae": InterpolatingVae,
    "autoencoder": TwoLevelAutoencoder,
    "folder": Folder,
}
