"""What an inconclusive study could have shown, and what would settle it."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from synthtrial.core.columns import GROUP, IMAGE, LABEL, RUN
from synthtrial.outputs.stats import FEWEST_PATIENTS
from synthtrial.stats.variance import Estimate, overlap_of

POWER = 0.8
LASTING, PASSING, RUN_SPREAD = 0.002, 0.04, 0.007
"""Typical of the default arms' difference: an image's variance over all runs and in one, and a run's deviation."""
ALIKE = 0.02
"""Its correlation between two images of a patient. It is low, since a hard patient is hard for both arms."""


@dataclass(frozen=True)
class Plan:
    """A study that would show a true difference of `effect` four times in five."""

    effect: float
    patients: int
    runs: int


def detectable(found: Estimate, alpha: float) -> float:
    """The smallest true difference that a study like this one shows four times in five."""
    return float((found.critical(alpha) + stdtrit(found.df, POWER)) * found.se)


def plan(found: Estimate, *, alpha: float, margin: float) -> Plan | None:
    """For the observed difference, or the margin if that is larger. None if no study of any sensible size would do.

    Runs are added only while their variation would take up more than half of what the study can afford.
    """
    effect = max(abs(found.value), margin)
    for runs in [found.runs, *(runs for runs in (5, 10, 15, 20, 30, 50, 100) if runs > found.runs)]:
        if detectable(_grown(found, 1e9, runs), alpha) > effect / math.sqrt(2):
            continue
        for factor in np.geomspace(1, 1e4, 190):
            if detectable(_grown(found, factor, runs), alpha) <= effect:
                patients = max(math.ceil(found.groups * factor), FEWEST_PATIENTS)
                return Plan(effect, max(int(float(f"{patients:.2g}")), found.groups), runs)
    return None


def runs_can_help(found: Estimate, *, alpha: float, margin: float) -> bool:
    """Whether endless runs, at the next look's `alpha`, could decide. The estimate may move by what they remove."""
    narrowest = -stdtrit(found.patient_df, alpha / 2) * math.sqrt(found.lasting)
    movable = math.sqrt(max(found.se**2 - found.lasting, 0))
    return bool(found.groups >= FEWEST_PATIENTS and narrowest < max(abs(found.value), margin - found.value) + movable)


def expected_reach(tested: pd.DataFrame, alpha: float) -> float:
    """The half-width to expect of a difference in balanced accuracy, from each run's test images alone."""
    images, runs = tested.groupby(LABEL)[IMAGE], tested[RUN].nunique()
    count, each = images.nunique(), tested.groupby(LABEL)[GROUP].nunique()
    independent = count / (1 + ALIKE * (count / each - 1))  # Kish's design effect
    sampling = ((LASTING + PASSING * count / images.size()) / independent).sum() / len(each) ** 2
    shared = len(tested) == runs * tested[IMAGE].nunique()
    variance = max(sampling + RUN_SPREAD**2 / runs, sampling * overlap_of(runs, shared=shared))
    return float(-stdtrit(max(min(runs, each.sum()) - 1, 1), alpha / 2) * math.sqrt(variance))


def _grown(found: Estimate, factor: float, runs: int) -> Estimate:
    explained = found.explained / factor * found.runs / runs
    between = found.training * found.runs / runs + explained
    patients, df = found.patients / factor, found.patient_df * factor
    return replace(found, patients=patients, between=between, explained=explained, patient_df=df, runs=runs)
