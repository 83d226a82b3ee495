"""A backbone with a linear head, and its file."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from synthtrial.compute.rows import Rows
from synthtrial.nets.augment import turn
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.inference import apply
from synthtrial.nets.loop import place
from synthtrial.nets.params import Encoder
from synthtrial.nets.weights import load_weights, save_weights


class Classifier(nn.Module):
    """Output i is a subclass of class `parents[i]`. Without decomposition, each class is its own only subclass."""

    def __init__(self, backbone: Backbone | None, width: int, parents: list[int]) -> None:
        """Without a backbone, it takes stored features in place of images."""
        super().__init__()
        self.backbone, self.parents = backbone, parents
        self.composition = np.eye(max(parents) + 1, dtype=np.float32)[parents]
        self.symmetries: tuple[int, ...] = (0,)
        self.head = nn.Linear(width, len(parents))
        nn.init.zeros_(self.head.weight)  # a random head would first push pretrained features the wrong way
        nn.init.zeros_(self.head.bias)
        place(self)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.logits(self.backbone(inputs) if self.backbone else inputs)

    def logits(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):  # rounded logits would tie, and blur the AUC
            return self.head(features.float())

    def answer(self, inputs: Tensor) -> Tensor:
        """Class probabilities: the mean over its views of an image, and the sum over each class's subclasses."""
        chances = torch.stack([self(turn(inputs, symmetry)).softmax(1) for symmetry in self.symmetries]).mean(0)
        with torch.autocast(chances.device.type, enabled=False):
            return chances @ torch.from_numpy(self.composition).to(chances)

    def probabilities(self, inputs: Rows | np.ndarray, *, counted: bool = False) -> np.ndarray:
        return apply(self.eval().answer, inputs, counted=counted)

    def save(self, path: Path, encoder: Encoder, symmetries: tuple[int, ...] = (0,)) -> None:
        """`encoder` names the backbone and its size. A head on frozen features is saved without it."""
        description = self.backbone.description() if self.backbone else encoder.model_dump()
        save_weights(path, self.state_dict(), description | {"parents": self.parents, "symmetries": symmetries})

    @classmethod
    def load(cls, path: Path) -> tuple[Classifier, dict[str, Any]]:
        """A classifier of images or, if only a head was saved, of features; and the file's description."""
        state, description = load_weights(path)
        whole = cls.has_backbone(state)
        backbone = Backbone.frame(description) if whole else None
        classifier = cls(backbone, state["head.weight"].shape[1], description["parents"])
        classifier.load_state_dict(state)
        classifier.symmetries = tuple(description.get("symmetries", (0,)))
        return classifier.eval(), description

    @staticmethod
    def has_backbone(state: dict[str, Tensor]) -> bool:
        return any(key.startswith("backbone.") for key in state)


def predict(out: Path, weights: Path, inputs: Rows) -> None:
    """A job: `probabilities.npy`, for images or a frozen backbone's features."""
    classifier, _ = Classifier.load(weights)
    np.save(out / "probabilities.npy", classifier.probabilities(inputs, counted=True))
