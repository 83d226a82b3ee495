"""The projected GAN's discriminator: small heads on frozen features, and a memory of real images' features."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from synthtrial.gen.layers import leaky

HIDDEN, SPREADS = 64, 8


class DiscriminatorHead(nn.Module):
    """Scores every patch of one level, in common and for its label. It sees how much each patch varies among the
    batch's images of that label, which exposes a generator that paints the same detail on all of them."""

    mean: Tensor
    scale: Tensor

    def __init__(self, examples: Tensor, classes: int, batch: int) -> None:
        super().__init__()
        self.batch, channels = batch, examples.shape[1]
        spread, mean = torch.std_mean(examples.float(), (0, 2, 3), keepdim=True)
        self.register_buffer("mean", mean.to(examples))
        self.register_buffer("scale", (1 / (spread + 0.1 * spread.mean() + 1e-3)).to(examples))
        patch, wide = 4 if channels <= 3 else 1, HIDDEN * (2 if channels > HIDDEN else 1)
        first, second = nn.Conv2d(channels, wide, patch, patch), nn.Conv2d(wide, HIDDEN, 3, 2, 1)
        self.body = nn.Sequential(spectral_norm(first), leaky(), spectral_norm(second), leaky())
        self.scores = nn.Conv2d(HIDDEN + SPREADS, classes + 1, 1)

    def forward(self, maps: Tensor, labels: Tensor) -> Tensor:
        hidden = self.body((maps - self.mean) * self.scale)
        by_batch, own = hidden.unflatten(0, (-1, self.batch)), labels[: self.batch]
        fellows = F.normalize((own[:, None] == own).float(), p=1)
        apart = (
            (by_batch - torch.einsum("ab,nbcyx->nacyx", fellows, by_batch)).abs().unflatten(2, (SPREADS, -1)).mean(3)
        )
        spreads = torch.einsum("ab,nbcyx->nacyx", fellows, apart).flatten(0, 1)
        scores = self.scores(torch.cat([hidden, 4 * spreads.to(hidden)], 1)).float()
        return scores[:, 0] + (scores[:, 1:] * F.one_hot(labels, scores.shape[1] - 1)[..., None, None]).sum(1)


class Memory(nn.Module):
    """Real images' features and labels, each used several times, since computing them costs more than scoring them."""

    def __init__(self, parts: list[Tensor]) -> None:
        super().__init__()
        for number, part in enumerate(parts):
            self.register_buffer(f"part{number}", part)

    def recall(self, count: int) -> list[Tensor]:
        places = self._places(count)
        return [part[places] for part in self.buffers()]

    def renew(self, parts: list[Tensor]) -> None:
        places = self._places(len(parts[0]))
        for kept, part in zip(self.buffers(), parts, strict=True):
            kept[places] = part

    def _places(self, count: int) -> Tensor:
        first = next(self.buffers())
        return torch.randperm(len(first), device=first.device)[:count]
