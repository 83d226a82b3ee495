"""Readers' accuracy and agreement, with intervals that hold for other readers and other images."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from synthtrial.outputs.verify import Estimate
from synthtrial.quality.intervals import crossed, proportion
from synthtrial.readers.collecting import Reading


@dataclass(frozen=True)
class Scores:
    """With one reader, intervals are over images alone. So are those of a kappa with two."""

    accuracy: Estimate
    """At telling real from synthetic. The kinds are equally many, so chance is 0.5."""
    real_called_real: Estimate
    synthetic_called_real: Estimate
    class_on_real: Estimate
    class_on_synthetic: Estimate
    kappa_kind: Estimate | None
    """None with one reader, or if nearly all answers are the same."""
    kappa_class: Estimate | None


def score(reading: Reading) -> Scores:
    synthetic, label = np.array([(item.synthetic, item.label) for item in reading.key.items]).T
    called = np.array([reader.synthetic for reader in reading.readers], int)
    named = np.array([reader.label for reader in reading.readers])
    kinds = synthetic == 0, synthetic == 1
    return Scores(
        accuracy=_share(called == synthetic, synthetic),
        real_called_real=_share(called[:, kinds[0]] == 0),
        synthetic_called_real=_share(called[:, kinds[1]] == 0),
        class_on_real=_share((named == label)[:, kinds[0]]),
        class_on_synthetic=_share((named == label)[:, kinds[1]]),
        kappa_kind=_agreement(called),
        kappa_class=_agreement(named),
    )


def fleiss_kappa(answers: np.ndarray) -> float:
    """Of a table of (readers, images), after Fleiss 1971. NaN if all answers are the same."""
    readers, counts = len(answers), np.stack([(answers == each).sum(0) for each in np.unique(answers)])
    observed = (counts * (counts - 1)).sum(0).mean() / (readers * (readers - 1))
    chance = np.square(counts.sum(1) / answers.size).sum()
    return float((observed - chance) / (1 - chance)) if len(counts) > 1 else np.nan


def _share(hits: np.ndarray, strata: np.ndarray | None = None) -> Estimate:
    """The design fixes how many images each of the `strata` has, so a reader's leaning towards one adds no noise."""
    table = hits.astype(float)
    for stratum in np.unique(strata) if strata is not None else ():
        own = strata == stratum
        table[:, own] += hits.mean(1, keepdims=True) - hits[:, own].mean(1, keepdims=True)
    return proportion(hits.mean(), *crossed(np.mean, table), count=hits.shape[1])


def _agreement(answers: np.ndarray) -> Estimate | None:
    if len(answers) < 2:
        return None
    kappa, (variance, freedom) = fleiss_kappa(answers), crossed(fleiss_kappa, answers, fewest_rows=2)
    if np.isnan(variance):
        return None
    half = stdtrit(freedom, 0.975) * np.sqrt(variance)
    return Estimate(kappa, max(kappa - half, -1), min(kappa + half, 1))
