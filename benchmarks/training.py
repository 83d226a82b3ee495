"""Training classifiers and generators on drawn optic discs, with synthtrial and with plain PyTorch.

Each side trains two networks, as a study always has several jobs, and may use every core.
"""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.stats import gmean
from sklearn.metrics import roc_auc_score

from benchmarks import plain
from benchmarks.measuring import measure
from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.crop.boxes import cut, square_around
from synthtrial.data.finding.phantom import draw
from synthtrial.fidelity.distances import fid
from synthtrial.gen import checkpoints, fitting
from synthtrial.gen.base import SeedSet
from synthtrial.gen.registry import GENERATORS
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.inference import apply, load_encoder
from synthtrial.nets.params import Encoder, ModelParams, Recipe
from synthtrial.nets.training import Training, fit_all, predict_all

JOBS, SEEDS = 2, 3
SHARES = (0.5, 1, 1.5)
"""Of the rival's steps."""
BACKBONES = ["resnet18.a1_in1k", "resnet50.a1_in1k", "densenet121.tv_in1k", "vit_tiny_patch16_224.augreg_in21k_ft_in1k"]
DRAWN = 64
SMALL = 8
"""What the small size divides a generator's steps by."""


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
    _speed_targets(sheet, ratios)
    sheet.at_most("AUC lost on average", np.mean(losses), 0.03)


def score(sheet, large):
    """The time to the plain ResNet-18's final AUC, by the quickest of our ways that reaches it.

    Unlike the rival, these leave the first layers fixed, and may take fewer steps. Where none reaches it, the
    ratio is 0.
    """
    fetch(name := BACKBONES[0])
    ratios = []
    for seed in range(SEEDS):
        rival = measure((task := Task(large, seed)).theirs, name)
        sheet.row(f"seed {seed}, plain", rival, rival, f"AUC {rival.value:.3f}")
        for share in SHARES:
            steps = round(share * task.recipe.steps)
            found = measure(partial(task.ours, ModelParams(backbone=name), steps=steps))
            sheet.row(f"seed {seed}, {steps} steps", found, rival, f"AUC {found.value:.3f}")
            if reached := found.value >= rival.value:
                break
        ratios.append(rival.seconds / found.seconds if reached else 0)
    sheet.at_least("Times as soon, geometric mean", gmean(ratios), 3)


def generators(sheet, large):
    """Every generator of the registry, with its defaults."""
    (images, labels), unseen = discs(100, 64, 11), discs(DRAWN // 2, 64, 12)[0]
    seeds, ratios, worsening = SeedSet(stored("seeds", images), 0 * labels), [], []
    fetch(Encoder().backbone)

    def ours(options):
        jobs = [Job("fit", fitting.fit_generator, (options, seeds, Encoder(), None), n) for n in range(JOBS)]
        return [folder / "weights.safetensors" for folder in run_jobs(options.method, jobs)]

    def theirs(options):
        torch.manual_seed(0)
        for file in (files := [Path(f"plain-{n}.safetensors") for n in range(JOBS)]):
            checkpoints.save(plain.fit_generator(options, seeds), file)
        return files

    def sample(options, files):
        jobs = [Job("draw", fitting.draw, (options, file, seeds, [DRAWN]), n) for n, file in enumerate(files)]
        return [np.load(folder / "images.npy") for folder in run_jobs("Drawing", jobs)]

    def distance(sets):
        encoder = load_encoder(Encoder(), 64)
        return np.mean([fid(apply(encoder, unseen), apply(encoder, images)) for images in sets])

    for method, kind in GENERATORS.items():
        if kind.hands_over or kind.foreign or method == "pretrained":  # these have no loop of ours, or need a GPU
            continue
        options = kind.options_type(method=method)
        if (trains := hasattr(options, "steps")) and not large:
            options = options.model_copy(update={"steps": options.steps // SMALL})
        fitted = measure(ours, options)
        drawn = measure(sample, options, fitted.value)
        reached = measure(distance, drawn.value).value
        if trains:
            rival = measure(theirs, options)
            rivals = measure(distance, measure(sample, options, rival.value).value).value
            sheet.row(f"{method}, plain", rival, rival, f"FID {rivals:.1f}")
            sheet.row(f"{method}, synthtrial", fitted, rival, f"FID {reached:.1f}")
            ratios.append(rival.seconds / fitted.seconds)
            worsening.append(reached / rivals)
        sheet.row(f"{method}, drawing {JOBS * DRAWN}", drawn, quality="" if trains else f"FID {reached:.1f}")
        shutil.rmtree(".dvc")
    _speed_targets(sheet, ratios)
    sheet.at_most("FID over the plain version's, geometric mean", gmean(worsening), 1.15)


def _speed_targets(sheet, ratios):
    sheet.at_least("Times as fast, geometric mean", gmean(ratios), 3)
    sheet.at_least("Times as fast, lowest", min(ratios), 2)
