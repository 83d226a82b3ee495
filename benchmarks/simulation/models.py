"""Three arms of a simulated study: a control, a method that is exactly as good on average, and a better one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.simulation.designs import Cohort, Setting
from synthtrial.stats.layout import Answers, Floats

GAIN = 0.05
"""In each class's recall, for the better arm of the drawn models."""


@dataclass(frozen=True)
class Arms:
    control: Answers
    same: Answers
    better: Answers
    gain: float
    """The better arm's advantage on all possible patients. Its mean over studies is the true effect."""


def _answers(evidence: Floats) -> Answers:
    """Two classes, from the evidence for the second."""
    return Answers((evidence > 0).astype(np.intp), np.stack([-evidence, evidence], axis=1))


def drawn(setting: Setting, cohort: Cohort, rng: np.random.Generator, *, unsteady: float) -> Arms:
    """An image is called right if its class's skill, plus normal noise of variance 1, plus the run's luck is above 0.

    Of the noise, 70% is common to the arms, 15% is each arm's own in every run, and 15% is
    new in each run. The run's luck has standard deviation `unsteady`, for each arm and class. In balanced accuracy the
    equally good method is not a twin of the control: it trades 4 points of the common class for the rarest.
    """
    layout, classes = cohort.layout, len(setting.shares)

    def lasting() -> Floats:
        return _noise(setting, cohort, rng, 1)[layout.case, 0]

    def passing() -> Floats:
        return _noise(setting, cohort, rng, setting.runs)[layout.case, layout.run]

    def noise() -> Floats:
        luck = unsteady * rng.normal(size=(setting.runs, classes))[layout.run, layout.label]
        return common + np.sqrt(0.15) * (lasting() + passing()) + luck

    def arm(recalls: Floats, noise: Floats) -> Answers:
        margin = ndtri(recalls)[layout.label] * np.hypot(1, unsteady) + noise
        if classes == 2:
            return _answers(margin * (2 * layout.label - 1))
        return Answers(np.where(margin > 0, layout.label, (layout.label + 1) % classes))

    common, ours = np.sqrt(0.7) * lasting(), np.linspace(0.88, 0.72, classes)
    trade = np.linspace(-0.04, 0.04, classes) * (setting.metric == "balanced_accuracy")
    gain = GAIN
    if setting.metric == "auc":
        gain = float(ndtr(ndtri(ours + GAIN).sum() / np.sqrt(2)) - ndtr(ndtri(ours).sum() / np.sqrt(2)))
    own = noise()
    return Arms(arm(ours, noise()), arm(ours + trade, own), arm(ours + trade + GAIN, own), gain)


class _Features:
    """Normal features of variance 1, whose two classes' means lie `apart`."""

    def __init__(self, cohort: Cohort, noise: Floats, apart: float) -> None:
        self.cohort = cohort
        self.centres = np.outer([-0.5, 0.5], np.full(noise.shape[1], apart / np.sqrt(noise.shape[1])))
        self.values = self.centres[cohort.label] + noise

    def fit(self) -> Floats:
        """(runs, classes, features): the class means of each fold's training images."""
        trains = ~self.cohort.tested[:, None] & (self.cohort.label == np.arange(2)[:, None])
        return trains @ self.values / trains.sum(-1, keepdims=True)

    def test(self, means: Floats, metric: str) -> tuple[Answers, float]:
        """The nearest-mean classifiers' answers, and their exact mean score on all possible patients."""
        layout, middle, direction = self.cohort.layout, means.mean(1), means[:, 1] - means[:, 0]
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
        evidence = np.einsum("if,if->i", self.values[layout.case] - middle[layout.run], direction[layout.run])
        margins = np.einsum("rkf,rf->rk", self.centres - middle[:, None], direction) * [-1, 1]
        return _answers(evidence), float(ndtr(margins.sum(1) / np.sqrt(2) if metric == "auc" else margins).mean())


def _noise(setting: Setting, cohort: Cohort, rng: np.random.Generator, columns: int) -> Floats:
    """(images, columns) of variance 1, correlated within a patient."""
    of_patient = rng.normal(size=(setting.patients, columns))[cohort.group]
    return np.sqrt(setting.alike) * of_patient + np.sqrt(1 - setting.alike) * rng.normal(size=of_patient.shape)


def _arms(tested: list[tuple[Answers, float]]) -> Arms:
    (control, base), (same, _), (better, score) = tested
    return Arms(control, same, better, score - base)


def refit_features(setting: Setting, cohort: Cohort, rng: np.random.Generator, *, apart: float) -> Arms:
    """A classifier is refitted on each fold. The arms see different features, so luck in training lasts over folds.

    There is a feature for every five patients, so that data is scarce, and the folds' overlap matters, at every size.
    """
    common, *own = (_noise(setting, cohort, rng, setting.patients // 5) for _ in range(3))
    theirs, ours = (np.sqrt(0.7) * common + np.sqrt(0.3) * each for each in own)
    views = [_Features(cohort, theirs, apart), _Features(cohort, ours, apart), _Features(cohort, ours, apart + 0.35)]
    return _arms([view.test(view.fit(), setting.metric) for view in views])


def refit_generator(setting: Setting, cohort: Cohort, rng: np.random.Generator) -> Arms:
    """A generator and a classifier are refitted on each fold. The better generator knows some of the truth."""
    view = _Features(cohort, _noise(setting, cohort, rng, 10), 1.7)
    real = view.fit()
    theirs, ours = (real + 0.4 * rng.normal(size=real.shape) for _ in range(2))
    synthetic = [theirs, ours, 0.2 * ours + 0.8 * view.centres]
    return _arms([view.test((real + means) / 2, setting.metric) for means in synthetic])


MODELS: dict[str, Callable[[Setting, Cohort, np.random.Generator], Arms]] = {
    "steady": partial(drawn, unsteady=0.0),
    "unsteady": partial(drawn, unsteady=0.12),
    "refit features": partial(refit_features, apart=1.7),
    "refit weak": partial(refit_features, apart=0.6),
    "refit generator": refit_generator,
}
