"""An estimate of a study's time on this machine: its work in images and steps, times the measured pace of each."""

import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.data.survey import Survey
from synthtrial.gen.base import CHUNK, Checkpointed, Options, SeedSet
from synthtrial.gen.checkpoints import CHECK_IMAGES
from synthtrial.gen.fitting import build
from synthtrial.gen.registry import GENERATORS
from synthtrial.nets.pace import Pace, clock, pace_of, seconds_a_step
from synthtrial.nets.params import Encoder, ModelParams, Recipe
from synthtrial.study.params import Params

STAGE_SECONDS = 3.5
"""DVC's bookkeeping and Python's imports, for each stage."""
IMAGE_SECONDS = 0.004
"""Reading, auditing and cropping one image."""
JOB_SECONDS = 1.5
"""Building and saving a network, or fitting one source's selectors."""
Paces = Callable[[str, int, float | None], Pace]


@dataclass(frozen=True)
class Sizes:
    """Images in an average run."""

    images: int
    classes: int
    channels: int
    train: float
    validation: float
    test: float

    @classmethod
    def of(cls, params: Params, seen: Survey | None) -> "Sizes":
        """Without a survey, of the phantom."""
        counts = np.array([*seen.classes.values()] if seen else [params.data.phantom_patients] * 2)
        split, given = params.split, seen.test_images if seen and params.data.given_split == "keep" else 0
        folds = split.folds if split.folds != "auto" else params.runs if params.runs in (3, 4) else 5
        test = counts * (given / counts.sum() if given else 1 / folds)
        validation = np.minimum(split.validation * (counts - test), split.validation_cap or np.inf) + split.reserve
        train = np.minimum(split.train_share * (counts - test - validation), split.train_cap or np.inf)
        parts = train.sum(), validation.sum(), np.minimum(test, split.test_cap or np.inf).sum()
        return cls(counts.sum(), len(counts), seen.channels if seen else 3, *parts)


def estimate(params: Params, sizes: Sizes, paces: Paces = pace_of) -> dict[str, float]:
    """Seconds by the clock for each part of a study that has not run yet."""
    hardware.configure(hardware.threads())
    work, train, select = _Work(params, sizes, paces), params.train, params.select
    runs, pools = params.runs, 1 if params.split.shared else params.runs
    arms = {"both": (True, False), "with": (True,), "without": (False,)}[train.augment]

    def arm(augmented: bool) -> float:
        return sum(work.classifier(model, train.recipe, augmented, train.trials) for model in train.models.values())

    further = len(set(train.real_arms) - {"tuned_threshold"}) + (params.decompose.subclasses > 1)
    parts = {
        "Reading and cropping": sizes.images * IMAGE_SECONDS + work.segmenter(),
        "Arms of real images": pools * (sum(map(arm, arms)) + further * arm(arms[0])),
        "The pool": pools * sum(work.classifier(model, train.recipe, True) for model in train.pool.values()),
    }
    members = [*train.models.values(), *train.pool.values()]
    opinion = sum(work.answer(model, train.recipe) for model in members) + work.encode(select.encoder)
    taught = sizes.classes * select.max_images
    selecting = min(taught, sizes.train) * opinion + (sizes.validation + sizes.test) * work.encode(select.encoder)
    for name, options in params.gen.generators.items():
        count = options.count or params.gen.count
        wanted = count * sizes.classes if isinstance(count, int) else sizes.train
        drawn, verify = wanted * params.gen.draws, params.verify
        verifying = work.classifier(verify.model, verify.recipe, True) + drawn * work.answer(
            verify.model, verify.recipe
        )
        measuring = min(wanted, 256) * 3 * work.encode(verify.encoder) + JOB_SECONDS
        parts[f"Generator {name}"] = runs * (work.generator(options, drawn) + measuring)
        parts[f"Generator {name}"] += runs * verifying * bool(verify.threshold)
        if params.gen.seed_from == "train":
            parts[f"Arms with {name}"] = runs * (sum(map(arm, arms)) + len(train.synthetic_arms) * arm(arms[0]))
        selecting += wanted * opinion + (2 + select.mix) * len(select.labellings) * JOB_SECONDS
    if select.selectors and len(members) > 1:
        parts["Selectors"] = runs * selecting
    parts["Saving the model"] = pools * min(sizes.train + sizes.validation, 600) * work.encode(members[0])
    starting = {"Starting stages, statistics and report": STAGE_SECONDS * (15 + 3 * len(params.gen.generators))}
    return {part: seconds / min(hardware.workers(), 2 * runs) for part, seconds in parts.items()} | starting


@dataclass(frozen=True)
class _Work:
    """Seconds of one job."""

    params: Params
    sizes: Sizes
    paces: Paces

    def encode(self, encoder: Encoder) -> float:
        return self.paces(encoder.backbone, encoder.size or self.params.crop.size, None).answering

    def answer(self, model: ModelParams, recipe: Recipe) -> float:
        """One image. Whether `rotation: auto` will ask for two views or four is not known yet."""
        views = {"auto": 3, 180: 4}.get(recipe.augmentation.rotation, 1 + bool(recipe.augmentation.mirror))
        return self.encode(model) * (views if recipe.average_views and not model.frozen else 1)

    def classifier(self, model: ModelParams, recipe: Recipe, augmented: bool, trials: int = 1) -> float:
        sizes, recipe = self.sizes, model.adapt(recipe)
        answers = (sizes.validation + sizes.test) * (self.answer(model, recipe) if augmented else self.encode(model))
        if model.frozen:  # all runs share the features
            encoded = min(sizes.train, sizes.images / self.params.runs) * (1 + augmented * recipe.views)
            return JOB_SECONDS + encoded * self.encode(model) + answers / self.params.runs
        pace = self.paces(model.backbone, model.size or self.params.crop.size, recipe.freeze)
        seen = recipe.batch * (recipe.steps * pace.training + recipe.head_steps * pace.answering)
        return trials * (2 * JOB_SECONDS + seen + recipe.checks * sizes.validation * pace.answering) + answers

    def segmenter(self) -> float:
        """Its decoder doubles its encoder's work, it looks twice, and it runs alone while other workers wait."""
        own = self.params.crop.segmenter
        if self.params.crop.method != "segment":
            return 0
        pace = self.paces(own.backbone, own.size, 0.0)
        training = own.steps * own.batch * pace.training * (not own.weights)
        return 2 * (training + 2 * self.sizes.images * pace.answering) * hardware.workers()

    def generator(self, options: Options, drawn: float) -> float:
        classes = self.sizes.classes * self.params.decompose.subclasses
        shared = GENERATORS[options.method].shared
        fitting, drawing = _generator(options, self.params.crop.size, self.sizes.channels, classes if shared else 1)
        if isinstance(options, Checkpointed) and options.choose_by != "last":
            fitting += (options.checks + 1) * CHECK_IMAGES * (drawing + self.encode(self.params.gen.encoder))
        return (fitting + JOB_SECONDS) * (1 if shared else classes) + drawn * drawing


@functools.cache
def _generator(options: Options, side: int, channels: int, classes: int) -> tuple[float, float]:
    """Seconds to fit one network, and to draw one image."""
    with tempfile.TemporaryDirectory() as scratch:
        noise = np.random.default_rng(0).integers(256, size=(16 * classes, side, side, channels), dtype=np.uint8)
        np.save(file := Path(scratch, "noise.npy"), noise)
        seeds = SeedSet(Rows.whole(file), np.arange(len(noise)) % classes)
        generator = build(options, seeds).train()
        fitting = sum(phase.steps * seconds_a_step(phase) for phase in generator.phases(seeds))
        start = clock()
        with torch.no_grad(), hardware.autocast():
            count = sum(len(sample.images) for sample in generator.eval().sample(seeds, 0, CHUNK // 4))
        return fitting, (clock() - start) / count
