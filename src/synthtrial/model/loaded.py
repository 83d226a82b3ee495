"""A saved model, ready to answer."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load_file

from synthtrial.compute.rows import batches
from synthtrial.core.terminal import notices
from synthtrial.crop.boxes import cut, square_around
from synthtrial.data.decode import decode_file
from synthtrial.model.manifest import SavedSystem, read_manifest
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.inference import apply, layer_means
from synthtrial.nets.loop import place
from synthtrial.nets.weights import load_weights
from synthtrial.select.selectors import fit_selector

FILES_AT_A_TIME = 256


@dataclass(frozen=True)
class System:
    members: list[tuple[Classifier, Backbone | None]]
    """Each a whole classifier, or a head and the frozen backbone that it shares."""
    selector: tuple[Any, Backbone] | None

    def answer(self, crops: np.ndarray, features: Callable[[Backbone], np.ndarray]) -> np.ndarray:
        opinions = np.stack(
            [member.probabilities(features(shared) if shared else crops) for member, shared in self.members]
        )
        if not self.selector:
            return opinions.mean(0)
        selector, encoder = self.selector
        return opinions[selector.predict(layer_means(encoder, crops)), np.arange(len(crops))]


class Model:
    """`Model("models/best").predict(files)`."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.manifest = read_manifest(self.folder)
        self.classes = self.manifest.classes
        self._encoder = functools.cache(self._load_encoder)
        self.systems = [self._load_system(system) for system in self.manifest.systems]
        self._segmenter = None
        if self.manifest.segmenter:
            from synthtrial.crop.segmenter import Segmenter  # a slow import that most models do not need

            self._segmenter = Segmenter.load(self.folder / self.manifest.segmenter)

    def predict(self, files: Sequence[Path | str]) -> pd.DataFrame:
        """A row a file, with the columns path, label, and p_CLASS for each class."""
        parts = [self.by_run(self._read(part)).mean(0) for part in batches(np.array(files, object), FILES_AT_A_TIME)]
        chances = pd.DataFrame(np.concatenate(parts) if parts else [], columns=self.classes)
        return pd.DataFrame({"path": list(map(str, files)), "label": chances.idxmax(axis=1)}).join(
            chances.add_prefix("p_")
        )

    def by_run(self, crops: np.ndarray) -> np.ndarray:
        """Each run's probabilities for cropped uint8 images, as (run, image, class)."""
        features = functools.cache(lambda backbone: apply(backbone, crops))
        return np.stack([system.answer(crops, features) for system in self.systems])

    def _read(self, files: np.ndarray) -> np.ndarray:
        """The pixels that `fetch` and `crop` would make of these files."""
        saved = self.manifest
        images = np.stack([decode_file(Path(file), saved.stored_size, saved.fit, saved.channels) for file in files])
        boxes = [saved.box] * len(images)
        if self._segmenter:
            masks = self._segmenter.find(images)
            boxes = [square_around(mask, saved.scale) for mask in masks]
            for file in files[~masks.any((1, 2))]:
                notices.print(f"The segmenter found nothing in {file}, so the whole image is classified.")
        return np.stack([cut(image, box, saved.size) for image, box in zip(images, boxes, strict=True)])

    def _load_encoder(self, name: str) -> Backbone:
        state, description = load_weights(self.folder / name)
        backbone = Backbone(description["backbone"], description["size"], pretrained=False)
        backbone.load_state_dict(state)
        place(backbone)
        return backbone.eval()

    def _load_system(self, saved: SavedSystem) -> System:
        members = [Classifier.load(self.folder / name) for name in saved.members.values()]
        selector = None
        if saved.selector:
            examples = load_file(self.folder / saved.selector.examples)
            fitted = fit_selector(
                saved.selector.name, examples["descriptors"], examples["members"], saved.selector.seed
            )
            selector = fitted, self._encoder(saved.selector.encoder)
        return System(
            [(member, self._encoder(said["shares"]) if "shares" in said else None) for member, said in members],
            selector,
        )
