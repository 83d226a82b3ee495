"""The rows of stored features that a frozen model learns from.

More different rows make a better head, whatever their source, so a synthetic arm gets no more than its control. Its
synthetic rows take the place of the control's last augmented views, and every real image keeps its plain view.
"""

import numpy as np

from synthtrial.core.design import rank_in_class
from synthtrial.nets.features import View
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.params import Encoder, Recipe

Labelled = list[tuple[View, np.ndarray]]


def views_of(data: TrainingData, encoder: Encoder, recipe: Recipe) -> dict[str, Labelled]:
    """The views and their labels, for each field of `data` that holds examples."""

    def rows(examples: Examples, wanted: np.ndarray, *, plain: bool) -> Labelled:
        """`wanted[label]` rows of each label: every image's first view, then every image's second, and so on."""
        labels, found = examples.labels, Labelled()
        rank, size = rank_in_class(labels), np.bincount(labels)[labels]
        while (kept := len(found) * size + rank < wanted[labels]).any():
            number = len(found) - plain
            varied = (recipe.augmentation, number) if number >= 0 else (None, 0)
            found.append((View(encoder, examples.views[0].take(kept), *varied), labels[kept]))
        return found

    def sizes(examples: Examples) -> np.ndarray:
        return np.bincount(examples.labels, minlength=len(data.parents))

    real = sizes(data.real)
    total, parts = real * (1 + recipe.views * data.augmented), {}
    if data.synthetic and data.share is not None:
        made = sizes(data.synthetic)
        if data.augmented:  # without views there is nothing to replace, and the synthetic images are added
            made = np.minimum(np.ceil(total * data.share).astype(int), made * (1 + recipe.views))
            total = np.maximum(total - made, real)
        parts["synthetic"] = rows(data.synthetic, made, plain=not data.augmented)
    validation = rows(data.validation, sizes(data.validation), plain=True)
    return parts | {"real": rows(data.real, total, plain=True), "validation": validation}


def synthetic_images(data: TrainingData, recipe: Recipe, *, frozen: bool) -> int:
    """How many a model learns from. A frozen one may have no room for them all."""
    if not (frozen and data.synthetic):
        return len(data.synthetic.labels) if data.synthetic else 0
    return len(views_of(data, Encoder(), recipe)["synthetic"][0][1])
