"""One conditional DCGAN for all the classes or subclasses that need images (iDeComp, section 3.6)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.gen.adversarial import Gan
from synthtrial.gen.layers import downward, upward


class ConditionalDcgan(Gan):
    description = "one conditional DCGAN"
    shared = True

    def generator(self) -> nn.Module:
        options = self.options
        body = upward(2 * options.latent, options.width, options.size, self.channels, nn.ReLU)
        return _FromNoiseAndLabel(
            body if options.few_images else body.append(nn.Tanh()), nn.Embedding(self.classes, options.latent)
        )

    def paper_discriminator(self) -> nn.Module:
        options = self.options
        body = downward(self.channels + self.classes, options.width, options.size, batch_norm=True)
        return _LabelPlanes(body.append(nn.Linear(16 * options.width, 1)), self.classes, options.batch)


class _FromNoiseAndLabel(nn.Module):
    def __init__(self, body: nn.Module, embedding: nn.Embedding) -> None:
        super().__init__()
        self.body, self.embedding = body, embedding

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        return self.body(torch.cat([noise, self.embedding(labels)], 1))


class _LabelPlanes(nn.Module):
    """The label joins the image as constant channels."""

    def __init__(self, body: nn.Module, classes: int, batch: int) -> None:
        super().__init__()
        self.body, self.classes, self.batch = body, classes, batch

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        planes = F.one_hot(labels, self.classes)[..., None, None].expand(-1, -1, *images.shape[2:])
        # Real and drawn images go through batch norm apart, as they do in the generator's step.
        return torch.cat([self.body(part) for part in torch.cat([images, planes], 1).split(self.batch)])
