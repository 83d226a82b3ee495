"""Any pretrained network, as a function from images to pooled features."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.core.errors import UserError
from synthtrial.core.files import are_volumes
from synthtrial.nets.encoders import loading
from synthtrial.nets.encoders.blueprint import Blueprint
from synthtrial.nets.encoders.named import TORCHVISION, Created, check_name, from_timm, from_torchvision
from synthtrial.nets.foreground import close_in
from synthtrial.nets.hub import configure_hub
from synthtrial.nets.params import Encoder
from synthtrial.nets.pooling import LayerPooling
from synthtrial.nets.slabs import pictures_of

__all__ = ["Backbone", "check_name", "resize", "weights_of"]

configure_hub()
SAVED_OPTIONS = ("pooling", "foreground", "slabs")


class Backbone(nn.Module):
    """Takes images or volumes from 0 to 1, of any size. `top` is the pretrained last layer, where there is one."""

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        name: str,
        size: int,
        *,
        pretrained: bool = True,
        pooling: str = "last",
        blueprint: Blueprint | None = None,
        **options: Any,
    ) -> None:
        """`options` are further fields of `Encoder`. The pooling `both` gives `last`, then `layers`, from one pass.

        A size is rounded to whole patches. Without `pretrained`, it is kept: this is a frame for saved weights.
        """
        super().__init__()
        encoder = Encoder(backbone=name, **options)
        if not encoder.has_folder:
            check_name(name)
        self.name, self.title, self.size, self.pretrained = encoder.name, encoder.title, size, encoder.bare == name
        self.pooling, self.slabs, self.blueprint, self.licence = pooling, encoder.slabs, blueprint, None
        self.foreground = encoder.foreground
        with weights_of(name):
            if not blueprint and (encoder.has_folder or (encoder.weights and not name.startswith(TORCHVISION))):
                self.blueprint, self.licence = loading.describe(encoder)
            create = self._creator(encoder, pretrained and self.pretrained)
            self.body, top, statistics = create(size)
            if pretrained and size % (patch := self._patch()):  # a transformer would ignore the right and lower edges
                self.size = size = patch * max(round(size / patch), 1)
                self.body, top, statistics = create(size)
        self.licence = self.licence or (statistics.get("license") if self.pretrained else None)
        self.top: nn.Module | None
        # Not a submodule: it is neither trained nor saved.
        object.__setattr__(self, "top", top if pooling == "last" else None)
        for key in ("mean", "std"):
            self.register_buffer(key, torch.tensor(statistics[key]).view(1, -1, 1, 1))
        for layer in self.body.modules():
            if hasattr(layer, "fused_attn") and hardware.device().type == "cpu":
                # The fused kernel's backward pass is a third of a small transformer's step.
                layer.fused_attn = False  # type: ignore[assignment]
        self.eval()
        try:
            blank = torch.zeros(1, self.mean.shape[1], size, size)
            self.layers = LayerPooling(self.body, blank) if pooling != "last" else None
            with torch.no_grad():
                self.widths = [part.shape[1] for part in self._parts(blank)]
        except (RuntimeError, AssertionError, ValueError) as error:
            raise UserError(f"'{name}' cannot take images of {size} px ({error}). Give it another size.") from None
        self.width = sum(self.widths)

    @classmethod
    def of(cls, encoder: Encoder, side: int = 0, *, pretrained: bool = True, both: bool = False) -> Self:
        """`side` is that of the study's images, for an encoder without a size of its own."""
        options: dict[str, Any] = encoder.sized(side).model_dump() | ({"pooling": "both"} if both else {})
        return cls(options.pop("backbone"), options.pop("size"), pretrained=pretrained, **options)

    @classmethod
    def frame(cls, description: dict[str, Any]) -> Self:
        """An empty network for the weights that were saved with this description. Nothing else is read."""
        blueprint = Blueprint(**saved) if (saved := description.get("blueprint")) else None
        options: dict[str, Any] = {key: description[key] for key in SAVED_OPTIONS if key in description}
        return cls(description["backbone"], description["size"], pretrained=False, blueprint=blueprint, **options)

    def description(self) -> dict[str, Any]:
        """What a weights file holds to rebuild it and to credit it. It names no path."""
        return {
            "backbone": self.name,
            "size": self.size,
            "pooling": self.pooling,
            "foreground": self.foreground,
            "slabs": self.slabs,
            "blueprint": self.blueprint and asdict(self.blueprint),
            "credit": {"name": self.title, "licence": self.licence},
        }

    def forward(self, images: Tensor) -> Tensor:
        pictures = pictures_of(images, self.slabs) if are_volumes(images) else images
        return self.by_case(torch.cat(self._parts(pictures), 1), images)

    def by_case(self, values: Tensor, images: Tensor | np.ndarray) -> Tensor:
        """From a row for each picture that the network saw of these images, a row for each image or volume."""
        return values.reshape(-1, self.slabs, values.shape[1]).mean(1) if are_volumes(images) else values

    def _parts(self, images: Tensor) -> tuple[Tensor, ...]:
        if not self.layers:
            return (self.body(self.prepare(images)).flatten(1),)
        return self.layers(self.body, self.prepare(images))[self.pooling == "layers" :]

    def prepare(self, images: Tensor) -> Tensor:
        images = close_in(resize(images, self.size)) if self.foreground else images
        if self.mean.shape[1] == 1:  # a network for grey images
            images = images.mean(1, keepdim=True)
        return ((resize(images, self.size) - self.mean) / self.std).contiguous(memory_format=torch.channels_last)

    def _creator(self, encoder: Encoder, pretrained: bool) -> Callable[[int], Created]:
        blueprint = self.blueprint
        state = loading.weights_for(encoder, blueprint) if pretrained and (blueprint or encoder.weights) else None

        def create(size: int) -> Created:
            with _fitting(encoder) if blueprint or state else nullcontext():
                if blueprint:
                    return loading.build(blueprint, size, state), None, vars(blueprint)
                if encoder.bare.startswith(TORCHVISION):
                    return from_torchvision(encoder.bare, pretrained, state)
                return from_timm(encoder.bare, size, pretrained)

        return create

    def _patch(self) -> int:
        layers = self.body.modules() if self.blueprint else [getattr(self.body, "patch_embed", None)]
        return timm.layers.to_2tuple(next(filter(None, (getattr(one, "patch_size", 0) for one in layers)), 1))[0]


def resize(images: Tensor, side: int) -> Tensor:
    if images.shape[-1] == side:
        return images
    if are_volumes(images):
        return F.interpolate(images.float(), (side,) * 3, mode="area" if side < images.shape[-1] else "trilinear")
    return F.interpolate(images.float(), (side, side), mode="bilinear", antialias=side < images.shape[-1])


@contextmanager
def weights_of(name: str) -> Iterator[None]:
    """Turn a failed download into advice. Random weights are never used in place of missing ones."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise UserError(
            f"The pretrained weights of '{name}' could not be loaded: {str(error).splitlines()[0]}\n"
            "Connect to the network once, or copy the folders HF_HOME and TORCH_HOME from a machine that has them, "
            f"or name another backbone. 'random:{name}' runs without pretrained weights."
        ) from None


@contextmanager
def _fitting(encoder: Encoder) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, TypeError, ValueError, KeyError, AssertionError) as error:
        said = " ".join(str(error).split())[:400]
        raise UserError(f"The config and the weights of '{encoder.title}' do not make a network: {said}") from None
