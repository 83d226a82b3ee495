"""Training classifiers on drawn optic discs, with synthtrial and with plain PyTorch.

Each side trains two networks, as a study always has several jobs, and may use every core.
"""

import operator
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.stats import gmean
from sklearn.metrics import roc_auc_score

from benchmarks import plain
from benchmarks.measuring import measure
from synthtrial.compute.rows import Rows
from synthtrial.crop.boxes import cut, square_around
from synthtrial.data.finding.phantom import draw
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.inference import load_encoder
from synthtrial.nets.params import Encoder, ModelParams, Recipe
from synthtrial.nets.training import Training, fit_all, predict_all
from synthtrial.train.quick import PENALTY

JOBS, SEEDS = 2, 3
SHARES = (0.25, 0.5, 1, 1.5)
"""Of the rival's steps."""
BACKBONES = ["resnet18.a1_in1k", "resnet50.a1_in1k", "densenet121.tv_in1k", "vit_tiny_patch16_224.augreg_in21k_ft_in1k"]


def discs(patients, side, seed):
    drawing = draw(patients, 192, seed)
    pairs = zip(drawing.images, drawing.masks, strict=True)
    crops = np.stack([cut(image, square_around(mask[..., 0], 1.6), side) for image, mask in pairs])
    return crops, (np.array(drawing.labels) == "large_cup").astype(int)


def stored(name, images):
    np.save(f"{name}.npy", images)
    return Rows.whole(Path(f"{name}.npy"))


def fetch(backbone):
    """Downloads are nobody's time."""
    measure(lambda: load_encoder(Encoder(backbone=backbone), 96).width)


class Task:
    """Drawn discs, and both sides' ways to train `JOBS` classifiers of them and answer the validation images."""

    def __init__(self, large, seed=0):
        side, steps, batch = (128, 120, 32) if large else (96, 40, 16)
        self.recipe, self.seed = Recipe(steps=steps, batch=batch, checks=1), seed
        self.train, self.val = discs(100, side, 11 + 2 * seed), discs(50, side, 12 + 2 * seed)
        named = {"train": self.train, "val": self.val}
        self.parts = [Examples([stored(name, images)], labels) for name, (images, labels) in named.items()]

    def ours(self, model, **changes):
        shutil.rmtree(".dvc", ignore_errors=True)  # no features are left from another try
        data, recipe = TrainingData(*self.parts, [0, 1], augmented=True), self.recipe.model_copy(update=changes)
        fitted = fit_all(
            "Classifiers", [Training("one", model, recipe, data, JOBS * self.seed + n) for n in range(JOBS)]
        )
        return self.auc(predict_all("Predictions", [(one, self.parts[1].views[0]) for one in fitted]))

    def theirs(self, name):
        torch.manual_seed(self.seed)
        fitted = (plain.fit_classifier(name, self.recipe, self.train, self.val) for _ in range(JOBS))
        return self.auc([plain.predict(model, self.val[0]) for model in fitted])

    def auc(self, answers):
        return np.mean([roc_auc_score(self.val[1], own[:, 1]) for own in answers])


def classifiers(sheet, large):
    """The same work: every layer is trained for the same steps. Times include loading weights and scoring."""
    task, ratios, losses = Task(large), [], []
    for name in BACKBONES if large else BACKBONES[::3]:
        fetch(name)
        rival, found = measure(task.theirs, name), measure(partial(task.ours, ModelParams(backbone=name), freeze=0))
        for way, own in {"plain": rival, "synthtrial": found}.items():
            sheet.row(f"{name}, {way}", own, rival, f"AUC {own.value:.3f}")
        ratios.append(rival.seconds / found.seconds)
        losses.append(rival.value - found.value)
    speed_targets(sheet, ratios)
    sheet.at_most("AUC lost on average", np.mean(losses), 0.03)


def score(sheet, large):
    """The time to the plain ResNet-18's final AUC, by the quickest of our ways that reaches it.

    Unlike the rival, these leave the first layers fixed, or all of them, and may take fewer steps.
    """
    fetch(name := BACKBONES[0])
    ratios = []
    for seed in range(SEEDS):
        task, head = Task(large, seed), ModelParams(backbone=name, frozen=True, penalty=PENALTY)
        ways = {"a head on frozen features": partial(task.ours, head, views=1)}
        for steps in (round(share * task.recipe.steps) for share in SHARES):
            ways[f"{steps} steps"] = partial(task.ours, ModelParams(backbone=name), steps=steps)
        tries = ((way, measure(work)) for way, work in ways.items())
        ratios.append(times_as_soon(sheet, f"seed {seed}", measure(task.theirs, name), tries, "AUC", operator.ge))
    sheet.at_least("Times as soon, geometric mean", gmean(ratios), 3)


def times_as_soon(sheet, title, rival, tries, figure, as_good):
    """For the first of our tries that is as good as the rival. Where none is, this is 0."""
    sheet.row(f"{title}, plain", rival, rival, f"{figure} {rival.value:.3f}")
    for way, found in tries:
        sheet.row(f"{title}, {way}", found, rival, f"{figure} {found.value:.3f}")
        if as_good(found.value, rival.value):
            return rival.seconds / found.seconds
    return 0


def speed_targets(sheet, ratios):
    sheet.at_least("Times as fast, geometric mean", gmean(ratios), 3)
    sheet.at_least("Times as fast, lowest", min(ratios), 2)
