"""How fast this machine trains and runs a network, from a few steps on noise. No weights are downloaded."""

import functools
import time
import timeit
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.features import Kind, View
from synthtrial.nets.fitting import unfreeze
from synthtrial.nets.inference import apply
from synthtrial.nets.loop import Objective, Phase, train
from synthtrial.nets.params import Encoder
from synthtrial.nets.training import Training

BATCH = 16
HEAD_SECONDS, NETWORK_SECONDS = 0.7, 3.0
"""To build, fit and save a head, and to build and save a whole network."""
ROW_SECONDS = {"last": 2.5e-4, "layers": 2e-3}
"""What each row of features adds to the fit of a head, by pooling."""
PIXEL_SECONDS = 4e-7
"""To augment one pixel of a stored image on a CPU."""


@dataclass(frozen=True)
class Pace:
    """Seconds an image, for one job."""

    training: float
    answering: float


@functools.cache
def pace_of(encoder: Encoder, freeze: float | None) -> Pace:
    """With `freeze` None, the network is only run."""
    body = Backbone.of(encoder, pretrained=False)
    network, images = Classifier(body, body.width, [0, 1]), np.zeros((BATCH, body.size, body.size, 3), np.uint8)
    apply(network.eval(), images)
    answering = float(np.median(timeit.repeat(lambda: apply(network, images), timer=clock, repeat=3, number=1))) / BATCH
    if freeze is None:
        return Pace(0, answering)
    batch = torch.rand_like(hardware.to_device(images))
    objective = Objective("probe", lambda step: network(batch).square().mean(), unfreeze(network, freeze), 1e-5)
    return Pace(seconds_a_step(Phase(1, [objective]), steps=2) / BATCH, answering)


Paces = Callable[[Encoder, float | None], Pace]


class Timer:
    """Seconds of one job. Like the stages, it encodes an image for a frozen network only once."""

    def __init__(self, paces: Paces = pace_of, side: int = 0) -> None:
        self.paces, self.side = paces, side
        self._encoded: dict[Kind, set[int]] = defaultdict(set)

    def encoding(self, encoder: Encoder) -> float:
        """Of one image."""
        return self.paces(encoder.sized(self.side), None).answering

    def training(self, job: Training, *answered: Rows) -> float:
        """With its answers for these images."""
        augmenting = self._augmented(job) * PIXEL_SECONDS * self.side**2 * (hardware.device().type == "cpu")
        (trained, answers), pace = self.passes(job, *answered), self.paces(job.encoder, job.freeze)
        fixed = HEAD_SECONDS + _rows(job) * ROW_SECONDS[job.model.pooling] if job.model.frozen else NETWORK_SECONDS
        return fixed + augmenting + trained * pace.training + answers * pace.answering

    def features(self, encoder: Encoder, images: Rows) -> float:
        """Of those that no earlier job has encoded."""
        return self._new(View(encoder.sized(self.side), images)) * self.encoding(encoder)

    def passes(self, job: Training, *answered: Rows) -> tuple[int, int]:
        """The images that go through its network, with and without a backward pass. A cache lowers the second."""
        if job.model.frozen:
            views = [view for part in job.views().values() for view, _ in part]
            return 0, sum(map(self._new, [*views, *(View(job.encoder, rows) for rows in answered)]))
        recipe = job.model.adapt(job.recipe)
        # How many views `rotation: auto` will ask for is not known yet.
        views_each = 3 if recipe.average_views and job.data.augmented else 1
        answers = recipe.checks * len(job.data.validation.labels) + views_each * sum(map(len, answered))
        repeats = recipe.batch * (recipe.head_steps + recipe.steps) - _rows(job)
        spared = round(recipe.freeze * max(0, repeats)) * job.model.cached
        return recipe.batch * recipe.steps, answers + recipe.batch * recipe.head_steps - spared

    def _augmented(self, job: Training) -> int:
        """The views that it draws, other than those whose features are stored."""
        if not job.model.frozen:
            recipe = job.model.adapt(job.recipe)
            return job.data.augmented * (_rows(job) if job.model.cached else recipe.batch * recipe.steps)
        views = [view for part in job.views().values() for view, _ in part if view.augmentation]
        return sum(len({*view.images.index.tolist()} - self._encoded[view.unpooled.kind]) for view in views)

    def _new(self, view: View) -> int:
        known = self._encoded[view.unpooled.kind]
        before = len(known)
        known.update(view.images.index.tolist())
        return len(known) - before


def _rows(job: Training) -> int:
    """Its real images and their stored views."""
    return len(job.data.real.labels) * (1 + job.recipe.views * job.data.augmented)


def seconds_a_step(phase: Phase, steps: int = 4) -> float:
    """The quickest of a few, after one to warm up."""
    times: list[float] = []
    train(replace(phase, steps=steps + 1, after_step=lambda step: times.append(clock()), modules=()))
    return float(np.diff(times).min())


def clock() -> float:
    """On a CPU, the time spent computing, which other programs on the machine do not stretch."""
    if hardware.device().type == "cpu":
        return time.process_time() / torch.get_num_threads()
    torch.accelerator.synchronize()
    return time.perf_counter()
