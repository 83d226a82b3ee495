"""Membership inference: do the synthetic images give away who was in the seed set?

The attacker holds the synthetic images and a patient's image, and searches the former for the latter. Seen patients
should score no higher than unseen ones. A stronger attack may exist, so a result at chance is no guarantee.
"""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from synthtrial.core.columns import LABEL, RUN
from synthtrial.core.design import in_turn
from synthtrial.outputs.generate import SEEN
from synthtrial.outputs.verify import LEAD, Estimate, Membership
from synthtrial.quality.copies import scores_of
from synthtrial.quality.intervals import proportion
from synthtrial.quality.matching import Index
from synthtrial.quality.samples import Labelled

MOST_PATIENTS = 100
"""Seen and unseen ones each, in a run."""
FEWEST_PATIENTS = 5
FALSE_POSITIVES = 0.01


def attack(synthetic: Labelled, seen: Labelled, unseen: Labelled, most: int | None = None) -> pd.DataFrame:
    """A row a patient: `patient`, `label`, `seen` and the attacker's `score`. Empty if one of the sets is."""
    if len(synthetic) < 2 or not len(unseen):
        return pd.DataFrame({"patient": 0, LABEL: 0, SEEN: False, LEAD: 0.0}, index=[])
    index, tables = Index(synthetic.images), []
    for real, first in ((seen, 0), (unseen, len(seen))):
        patients = first + np.arange(len(real)) if real.groups is None else real.groups
        order = np.random.default_rng(0).permutation(len(real))
        order = order[~pd.Series(patients[order]).duplicated()]
        chosen = np.sort(order[in_turn(real.labels[order], most or MOST_PATIENTS)])
        score = scores_of(index.search(real.images[chosen]).similarity)[LEAD]
        columns = {"patient": patients[chosen], LABEL: real.labels[chosen], SEEN: real is seen, LEAD: score}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def membership(scores: pd.DataFrame) -> Membership | None:
    """From `attack`'s tables of all runs, with a column `run`. None with too few patients.

    Patients are compared within a run and class, or a class that is easier to match would pass for a leak.
    """
    scores = scores[scores.groupby([RUN, LABEL])[SEEN].transform("nunique") == 2]
    seen, unseen = scores[scores[SEEN]], scores[~scores[SEEN]]
    counts = seen["patient"].nunique(), unseen["patient"].nunique()
    if min(counts) < FEWEST_PATIENTS:
        return None
    found = None
    if counts[1] >= 1 / FALSE_POSITIVES:
        found = float((seen[LEAD] > unseen[LEAD].quantile(1 - FALSE_POSITIVES, "higher")).mean())
    return Membership(_auc(scores, min(counts)), found, *counts)


def _auc(scores: pd.DataFrame, count: int) -> Estimate:
    """The mean over runs, with DeLong's variance summed by patient, since a patient recurs in many runs.

    Where runs differ by more than their patients explain, the excess is added.
    """
    runs, parts = scores[RUN].nunique(), []
    for run, own in scores.groupby(RUN):
        classes = [rows for _, rows in own.groupby(LABEL)]
        weights = np.array([rows[SEEN].var(ddof=0) * len(rows) for rows in classes])  # as in van Elteren's test
        for rows, weight in zip(classes, weights / weights.sum(), strict=True):
            auc, influence = _placements(rows[LEAD].to_numpy(), rows[SEEN].to_numpy())
            columns = {"auc": weight * auc / len(rows), "influence": weight * influence / runs}
            parts.append(pd.DataFrame({RUN: run, "patient": rows["patient"], **columns}))
    table = pd.concat(parts)
    by_run = table.groupby(RUN)["auc"].sum()
    of_patients = np.square(table.groupby("patient")["influence"].sum()).sum()
    excess = max(by_run.var() / runs - np.square(table["influence"]).sum(), 0) if runs > 1 else 0
    variance = of_patients + excess
    doubt = of_patients**2 / (count - 1) + excess**2 / max(runs - 1, 1)  # Satterthwaite's
    return proportion(min(by_run.mean(), 1), variance, variance**2 / doubt if doubt else count - 1, count)


def _placements(score: np.ndarray, seen: np.ndarray) -> tuple[float, np.ndarray]:
    """The AUC, and each patient's influence on it (DeLong et al. 1988)."""
    ranks, influence = rankdata(score), np.empty(len(score))
    for own, sign in ((~seen, -1), (seen, 1)):
        beaten = (ranks[own] - rankdata(score[own])) / np.sum(~own)
        influence[own] = sign * (beaten - beaten.mean()) / np.sqrt(len(beaten) * max(len(beaten) - 1, 1))
    return float(beaten.mean()), influence
