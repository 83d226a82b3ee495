"""One conditional DCGAN for all the classes or subclasses that need images (iDeComp, section 3.6)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.gen.adversarial import Gan, GanOptions
from synthtrial.gen.layers import downward, upward


class ConditionalDcgan(Gan):
    options_type = GanOptions
    shared = True

    def __init__(self, options: GanOptions, side: int, channels: int, classes: int) -> None:
        super().__init__(options, side, channels, classes)
        body = upward(2 * options.latent, options.width, options.size, channels, nn.ReLU)
        self.network = _FromNoiseAndLabel(body, nn.Embedding(classes, options.latent))

    def discriminator(self) -> nn.Module:
        options = self.options
        if options.few_images:
            return _Projection(downward(self.channels, options.width, options.size, self.classes + 1))
        body = downward(self.channels + self.classes, options.width, options.size, 1, batch_norm=True)
        return _LabelPlanes(body, self.classes, options.batch)


class _FromNoiseAndLabel(nn.Module):
    def __init__(self, body: nn.Module, embedding: nn.Embedding) -> None:
        super().__init__()
        self.body, self.embedding = body, embedding

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        return self.body(torch.cat([noise, self.embedding(labels)], 1))


class _LabelPlanes(nn.Module):
    """The paper's: the label joins the image as constant channels."""

    def __init__(self, body: nn.Module, classes: int, batch: int) -> None:
        super().__init__()
        self.body, self.classes, self.batch = body, classes, batch

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        planes = F.one_hot(labels, self.classes)[..., None, None].expand(-1, -1, *images.shape[2:])
        # Real and drawn images go through batch norm apart, as they do in the generator's turn.
        return torch.cat([self.body(part) for part in torch.cat([images, planes], 1).split(self.batch)])


class _Projection(nn.Module):
    """A common score plus one for the label (Miyato and Koyama 2018), which learns the condition in fewer steps."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        scores = self.body(images)
        return scores[:, 0] + (scores[:, 1:] * F.one_hot(labels, scores.shape[1] - 1)).sum(1)
