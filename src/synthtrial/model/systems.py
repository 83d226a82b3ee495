"""The networks of a saved model, and how each run's system puts their opinions together."""

import copy
import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from synthtrial.core.errors import UserError
from synthtrial.core.files import are_volumes
from synthtrial.model.manifest import SavedSelector, SavedSystem, read_arrays
from synthtrial.nets.augment import turn
from synthtrial.nets.backbones import SAVED_OPTIONS, Backbone, resize
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.loop import place
from synthtrial.nets.weights import load_weights
from synthtrial.select.calibration import combine

_FRAME = ("backbone", "size", "blueprint", *SAVED_OPTIONS)
Features = Callable[[Backbone, tuple[int, ...]], Sequence[Tensor]]
"""A backbone's features of one batch, for each of some symmetries."""


def features_of(images: Tensor) -> Features:
    """Each view is resized once for all backbones of its size, and a backbone runs once for all its heads."""

    @functools.cache
    def view(symmetry: int, size: int) -> Tensor:
        return turn(images, symmetry) if are_volumes(images) else resize(turn(images, symmetry), size)

    return functools.cache(lambda backbone, symmetries: [backbone(view(one, backbone.size)) for one in symmetries])


@dataclass(frozen=True, eq=False)
class Member:
    """A classifier in two parts, since frozen members share their backbone."""

    backbone: Backbone
    head: Classifier
    symmetries: tuple[int, ...]

    def answer(self, features: Features) -> Tensor:
        return torch.stack([self.head.answer(view) for view in features(self.backbone, self.symmetries)]).mean(0)


@dataclass(frozen=True)
class Selector:
    fitted: Any
    """A scikit-learn pipeline, from the encoder's layer means to a member's position."""
    encoder: Backbone


@dataclass(frozen=True)
class System:
    saved: SavedSystem
    members: dict[str, Member]
    selector: Selector | None

    def combine(self, opinions: Any, picks: Any, xp: ModuleType = np) -> Any:
        """Class probabilities, from the members' as (member, image, class) and the selector's picks."""
        stack = self.saved.stack
        return combine(opinions, picks, stack and (stack.weight, stack.bias), self.saved.temperature, xp=xp)


class Loader:
    """Reads each file of a model's folder once, however many runs use it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.member = functools.cache(self._member)
        self._shared = functools.cache(self._frozen)
        self._encoder = functools.cache(self._frozen)  # a selector's own copy, since reading its layers adds hooks
        # Copying a network is ten times as fast as drawing its initial weights again.
        self._blank = functools.cache(lambda description: Backbone.frame(json.loads(description)))

    def system(self, saved: SavedSystem) -> System:
        members = {name: self.member(file) for name, file in saved.members.items()}
        return System(saved, members, self._selector(saved.selector) if saved.selector else None)

    def _member(self, file: str) -> Member:
        state, description = load_weights(self.folder / file)
        head = Classifier(None, state["head.weight"].shape[1], description["parents"])
        own = {key.removeprefix("backbone."): state.pop(key) for key in list(state) if key.startswith("backbone.")}
        head.load_state_dict(state)
        backbone = self._backbone(file, own, description) if own else self._shared(description["shares"])
        return Member(backbone, head.eval().requires_grad_(False), tuple(description.get("symmetries", (0,))))

    def _frozen(self, file: str) -> Backbone:
        return self._backbone(file, *load_weights(self.folder / file))

    def _backbone(self, file: str, state: dict[str, Tensor], description: dict[str, Any]) -> Backbone:
        frame = {key: description[key] for key in _FRAME if key in description}
        backbone = copy.deepcopy(self._blank(json.dumps(frame)))
        try:
            backbone.load_state_dict(state)
        except RuntimeError:
            raise UserError(f"{self.folder / file} does not hold the weights of '{backbone.name}'.") from None
        place(backbone)
        return backbone.eval().requires_grad_(False)

    def _selector(self, saved: SavedSelector) -> Selector:
        from synthtrial.select.selectors import fit_selector  # a slow import that most models do not need

        examples = read_arrays(self.folder / saved.examples)
        fitted = fit_selector(saved.name, examples["descriptors"], examples["members"], saved.seed, saved.components)
        return Selector(fitted, self._encoder(saved.encoder))
