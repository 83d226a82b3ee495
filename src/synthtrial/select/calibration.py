"""Small models of the members' probabilities, fitted on validation images: a temperature, and stacking."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

PULL = 2.0
"""The strength, in images, with which stacking is drawn towards equal weights and no bias."""


def tempered(probabilities: np.ndarray, temperature: float) -> np.ndarray:
    """Below 1, the probabilities grow surer. Their order never changes."""
    return softmax(_logs(probabilities) / temperature, axis=-1)


def stacked(opinions: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """A linear model of the logarithms of all members' probabilities, given as (member, image, class)."""
    return softmax(np.concatenate(_logs(opinions), axis=1) @ np.transpose(weight) + bias, axis=1)


def fit_temperature(probabilities: np.ndarray, labels: np.ndarray) -> float:
    if not len(labels):
        return 1.0
    logs = _logs(probabilities)
    return float(np.exp(minimize_scalar(lambda t: _loss(logs / np.exp(t), labels), bounds=(-1.4, 1.4)).x))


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
    weights, bias = np.split(minimize(cost, start, bounds=bounds).x, [members])
    return np.kron(weights, np.eye(classes)), bias


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.astype(float).clip(1e-7))


def _loss(logits: np.ndarray, labels: np.ndarray) -> float:
    """Summed over images, with classes counting equally. Platt's softened targets keep a perfect score finite."""
    counts, classes = np.bincount(labels)[labels], logits.shape[1]
    doubt = (1 / (counts + 2))[:, None]
    targets = np.where(np.eye(classes, dtype=bool)[labels], 1 - doubt, doubt / (classes - 1))
    worth = len(labels) / counts / len(np.unique(labels))
    return float(-(targets * log_softmax(logits, axis=1)).sum(1) @ worth)
