"""What an inconclusive study could have shown, and what would settle it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from synthtrial.outputs.stats import FEWEST_PATIENTS
from synthtrial.stats.variance import Estimate

POWER = 0.8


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


def _grown(found: Estimate, factor: float, runs: int) -> Estimate:
    explained = found.explained / factor * found.runs / runs
    between = found.training * found.runs / runs + explained
    patients, df = found.patients / factor, found.patient_df * factor
    return replace(found, patients=patients, between=between, explained=explained, patient_df=df, runs=runs)
