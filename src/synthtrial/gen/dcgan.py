"""One DCGAN a class (the algorithm-selection paper, section 3)."""

import itertools

from torch import Tensor, nn

from synthtrial.gen.adversarial import Gan
from synthtrial.gen.layers import leaky, upward, widths


class Dcgan(Gan):
    """The paper's networks have no batch norm and meet at 8 x 8. For few images they have it, and meet at 4 x 4."""

    description = "a DCGAN for each class"

    def generator(self) -> nn.Module:
        options, channels = self.options, self.channels
        if options.few_images:
            return _Unlabelled(*upward(options.latent, options.width, options.size, channels, leaky))
        sizes = widths(options.width, 8, options.size)
        layers = [nn.Linear(options.latent, sizes[0] * 64), nn.Unflatten(1, (sizes[0], 8, 8)), leaky()]
        for wide, narrow in itertools.pairwise(sizes):
            layers += [nn.ConvTranspose2d(wide, narrow, 4, 2, 1), leaky()]
        return _Unlabelled(*layers, nn.Conv2d(sizes[-1], channels, 5, padding=2), nn.Tanh())

    def paper_discriminator(self) -> nn.Module:
        options = self.options
        sizes = widths(options.width, 8, options.size)[::-1]
        layers = [nn.Conv2d(self.channels, sizes[0], 5, padding=2), leaky()]
        for narrow, wide in itertools.pairwise(sizes):
            layers += [nn.Conv2d(narrow, wide, 5, 2, 2), leaky()]
        # The paper's closing sigmoid is part of the loss.
        return _Unlabelled(*layers, nn.Flatten(), nn.Dropout(0.4), nn.Linear(sizes[-1] * 64, 1))


class _Unlabelled(nn.Sequential):
    def forward(self, inputs: Tensor, labels: Tensor | None = None) -> Tensor:
        return super().forward(inputs)
