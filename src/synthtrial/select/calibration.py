"""Combining the members' probabilities, and fitting a temperature and a stack for that on validation images."""

from types import ModuleType
from typing import Any

import numpy as np
import scipy  # it loads a submodule on first use, which `predict` never comes to
from scipy.special import log_softmax, softmax

SMALLEST = 1e-7
PULL = 2.0
"""The strength, in images, with which stacking is drawn towards equal weights and no bias."""


def combine(
    opinions: Any, picks: Any = None, stack: Any = None, temperature: float | None = None, *, xp: ModuleType = np
) -> Any:
    """A system's probabilities, from its members' as (member, image, class). `xp` is numpy or, for tensors, torch.

    With `picks`, a member for each image answers. With `stack`, a pair of weight and bias, a linear model of all
    members' log probabilities does. Otherwise it is their mean. A temperature below 1 makes the answer surer.
    """

    def logs(chances: Any) -> Any:
        return _logs(chances) if xp is np else chances.clamp(min=SMALLEST).log()

    def normalised(logits: Any) -> Any:
        return softmax(logits, axis=-1) if xp is np else logits.softmax(-1)

    if picks is not None:
        chances = (opinions * (xp.arange(len(opinions))[:, None] == picks)[..., None]).sum(0)
    elif stack is not None:
        weight, bias = map(xp.asarray, stack)
        chances = normalised(xp.hstack(list(logs(opinions))) @ weight.T + bias)
    else:
        chances = opinions.mean(0)
    return chances if temperature is None else normalised(logs(chances) / temperature)


def fit_temperature(probabilities: np.ndarray, labels: np.ndarray) -> float:
    if not len(labels):
        return 1.0
    logs = _logs(probabilities)
    best = scipy.optimize.minimize_scalar(lambda t: _loss(logs / np.exp(t), labels), bounds=(-1.4, 1.4))
    return float(np.exp(best.x))


def fit_stack(opinions: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A weight a member and a bias a class, which is all that a few hundred images can support.

    There is no bias if a class has no image, since nothing would then keep it from being ruled out.
    """
    members, _, classes = opinions.shape
    logs, biased = _logs(opinions), len(np.unique(labels)) == classes

    def cost(values: np.ndarray) -> float:
        weights, bias = np.split(values, [members])
        penalty = PULL * (members * weights.var() + bias @ bias)
        return _loss(np.tensordot(weights, logs, 1) + bias, labels) + penalty

    start = np.r_[np.full(members, 1 / members), np.zeros(classes)]
    bounds = [(0, None)] * members + [(None, None) if biased else (0, 0)] * classes
    weights, bias = np.split(scipy.optimize.minimize(cost, start, bounds=bounds).x, [members])
    return np.kron(weights, np.eye(classes)), bias


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.astype(float).clip(SMALLEST))


def _loss(logits: np.ndarray, labels: np.ndarray) -> float:
    """Summed over images, with classes counting equally. Platt's soft targets keep the logits finite."""
    counts, classes = np.bincount(labels)[labels], logits.shape[1]
    doubt = (1 / (counts + 2))[:, None]
    targets = np.where(np.eye(classes, dtype=bool)[labels], 1 - doubt, doubt / (classes - 1))
    worth = len(labels) / counts / len(np.unique(labels))
    return float(-(targets * log_softmax(logits, axis=1)).sum(1) @ worth)
