"""How fast this machine trains and runs a network, from a few steps on noise. No weights are downloaded."""

import functools
import time
from dataclasses import dataclass, replace

import numpy as np
import torch

from synthtrial.compute import hardware
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.fitting import unfreeze
from synthtrial.nets.inference import apply
from synthtrial.nets.loop import Objective, Phase, train

BATCH = 16


@dataclass(frozen=True)
class Pace:
    """Seconds an image, for one job."""

    training: float
    answering: float


@functools.cache
def pace_of(backbone: str, size: int, freeze: float | None) -> Pace:
    """With `freeze` None, the network is only run."""
    body = Backbone(backbone, size, pretrained=False)
    network, images = Classifier(body, body.width, [0, 1]), np.zeros((BATCH, size, size, 3), np.uint8)
    apply(network.eval(), images)
    start = clock()
    apply(network, images)
    answering = (clock() - start) / BATCH
    if freeze is None:
        return Pace(0, answering)
    batch = torch.rand_like(hardware.to_device(images))
    objective = Objective("probe", lambda step: network(batch).square().mean(), unfreeze(network, freeze), 1e-5)
    return Pace(seconds_a_step(Phase(1, [objective]), steps=2) / BATCH, answering)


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
