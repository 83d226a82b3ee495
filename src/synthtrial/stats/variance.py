"""How far a score could be from the truth, given that both the patients and the training runs are samples.

Runs and patients are crossed random effects, as readers and cases are in Obuchowski and Rockette (1995):

    variance = patients + max(between − explained, 0)

`patients` is the cluster-robust variance of the contributions summed by patient. `between` is the variance of the mean
of the runs. `explained` is the part of `between` that the patients' noise alone would cause: on a shared test set
only the patient-by-run noise, but on folds all of it, which so is counted once and not twice.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from synthtrial.outputs.stats import FEWEST_PATIENTS
from synthtrial.stats.layout import Floats, Layout
from synthtrial.stats.linear import Linear
from synthtrial.stats.strata import Strata


@dataclass(frozen=True)
class Estimate:
    """A value with the components of its variance."""

    value: float
    patients: float
    between: float
    explained: float
    patient_df: float
    runs: int
    groups: int
    lasting: float = 0.0
    """The part of `patients` that no number of runs would remove, as far as the runs so far can show it."""

    @property
    def training(self) -> float:
        """The variance that more patients would not remove."""
        return max(self.between - self.explained, 0.0)

    @property
    def se(self) -> float:
        return float(np.sqrt(self.patients + self.training))

    @property
    def df(self) -> float:
        """Degrees of freedom, from those of the runs and of the patients by their shares in the variance.

        The shares are not squared as Satterthwaite's are, for that trusts a few runs that happen to agree. This is
        close to Cochran's weighted mean of the two critical values.
        """
        if self.runs < 2 or self.se == 0:
            return self.patient_df
        share = min(self.between / self.se**2, 1.0)
        return 1 / (share / (self.runs - 1) + (1 - share) / self.patient_df)

    @property
    def bounded(self) -> bool:
        """Whether there are enough runs and patients to say how much either varies."""
        return self.runs > 1 and self.groups >= FEWEST_PATIENTS

    def critical(self, alpha: float) -> float:
        return float(-stdtrit(self.df, alpha / 2))

    def interval(self, alpha: float) -> tuple[float, float]:
        """For a difference of two scores. With too few runs or patients, all that a difference can be."""
        reach = self.critical(alpha) * self.se if self.bounded else np.inf
        return float(max(self.value - reach, -1)), float(min(self.value + reach, 1))

    @property
    def p(self) -> float:
        """Two-sided, and below alpha exactly when `interval(alpha)` leaves out 0."""
        return float(2 * stdtr(self.df, -abs(self.value) / self.se)) if self.bounded else 1.0


def estimate(layout: Layout, score: Linear) -> Estimate:
    """The variance components of one score."""
    strata = layout.by_class if score.by_class else layout.as_one
    cells = _by_patient_and_run(layout, strata, score.rows)
    totals, runs = cells.sum(1), layout.runs
    patients = float(totals @ totals)
    scale = runs / max(runs - 1, 1)
    between = scale * float(score.runs @ score.runs)
    explained = scale * (float(np.vdot(cells, cells)) - patients / runs)
    repeats = len(layout.run) / len(layout.first)
    lasting = max(patients - float(np.vdot(cells, cells)), 0) / (1 - 1 / repeats) if repeats > 1 else 0.0
    return Estimate(score.value, patients, between, explained, strata.df, runs, layout.groups, lasting)


def difference(layout: Layout, method: Linear, control: Linear) -> Estimate:
    """The paired difference of two methods' scores."""
    delta = method - control
    found = estimate(layout, delta)
    strata = layout.by_class if delta.by_class else layout.as_one
    # A floor, so that the p-value is never below that of a sign test in which all patients agree.
    unanimous = float(delta.value / stdtrit(found.patient_df, 0.5 ** min(max(layout.groups, 2), 100))) ** 2
    least = max(overlap(layout) * found.patients, _variance_floor(strata, delta.rows), unanimous)
    lasting = found.lasting * (1 if layout.shared else 2)  # `overlap` with any number of runs
    return replace(found, patients=max(found.patients, least - found.training), lasting=lasting)


def overlap(layout: Layout) -> float:
    return overlap_of(layout.runs, shared=layout.shared)


def overlap_of(runs: int, *, shared: bool) -> float:
    """The variance of a difference on folds is taken to be at least this many times that of the patients.

    Folds train on each other's test patients, which can as much as double it, and no estimator of that is unbiased
    (Bengio and Grandvalet 2004). A few folds' t is wide enough to cover it, while many need nearly the whole factor.
    The rate in between is set by simulation: see `benchmarks/calibration.py`.
    """
    return 1.0 if shared else max(2 - 4.5 / runs, 1.0)


def _by_patient_and_run(layout: Layout, strata: Strata, rows: Floats) -> Floats:
    """The corrected contributions, summed as (patients, runs)."""
    if layout.shared:  # remove each run's mean, which is variance between runs and not between patients
        block = layout.run * strata.count + strata.of_row
        rows = rows - (np.bincount(block, rows) / np.bincount(block))[block]
    cells = np.bincount(layout.group * layout.runs + layout.run, rows * strata.enlarge, layout.groups * layout.runs)
    return cells.reshape(-1, layout.runs).astype(float, copy=False)


def _variance_floor(strata: Strata, rows: Floats) -> float:
    """A floor on the variance, since methods that agree on a few patients may yet differ on the next.

    It is the variance that one more patient a class would add if the methods disagreed on all of that patient's
    images. It shrinks with the number of patients on whom they have been seen to disagree.
    """
    count = strata.count
    usual = np.array([np.median(rows[strata.of_row == k]) for k in range(count)])
    unusual = np.bincount(strata.cell, np.abs(rows - usual[strata.of_row]) > 1e-12, strata.cases.size)
    seen = np.count_nonzero(unusual.reshape(-1, count), axis=0)
    images = strata.cases.sum(0)
    # One patient alone shows nothing of how a class's patients vary: that class's whole score is in doubt.
    each = np.where(strata.patients > 1, 1 / (images * strata.patients * (1 + seen)), 1 / 4)
    return float(each.sum() / count**2)


def score_interval(
    found: Estimate, alpha: float, *, patients: int, cases: int, lowest: float = 0.0
) -> tuple[float, float]:
    """Wilson's interval at the effective sample size, for a score from `lowest` to 1.

    That is never more than the number of `cases` (Korn and Graubard 1998). A score with no variance, such as a perfect
    one, is as sure as a proportion among `patients`.
    """
    width = 1 - lowest
    share = min(max((found.value - lowest) / width, 0.0), 1.0)
    size = share * (1 - share) * (width / found.se) ** 2 if found.se > 1e-9 and 0 < share < 1 else patients
    pull = found.critical(alpha) ** 2 / min(size, cases)
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (lowest + width * float(end) / (1 + pull) for end in (centre - reach, centre + reach))
    return min(max(low, lowest), found.value), max(min(high, 1.0), found.value)
