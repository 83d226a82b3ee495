"""Which images are copies of real ones. This is a measurement, not a privacy guarantee.

A smooth or average image is fairly similar to every real image; a copy is far more similar to one than to the next.
So an image is flagged by the lead of its best match over the runners-up (as in Carlini et al. 2023), against the lead
that real images of other patients have.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.errors import UserError
from synthtrial.outputs.verify import COPY, LEAD, REAL, SIMILARITY, SYNTHETIC
from synthtrial.quality.matching import Index, Matches

LEAD_FACTOR = 4
"""A copy's lead, in median leads of real images. Twenty images pin a median; they cannot pin a 98th percentile."""
LEAST_SIMILARITY = 0.75
CLOSER_FACTOR = 10
IDENTICAL = 0.999
FEWEST_UNSEEN = 20
MOST_CALIBRATION = 300


@dataclass(frozen=True)
class Copies:
    nearest: pd.DataFrame
    """A row an image: `synthetic` (its position), `real` (the nearest one's position), `similarity`, `lead`, `copy`."""
    baseline: pd.DataFrame
    """The same for real images, under `position`: the unseen ones or, with none, seen ones each left out in turn."""
    threshold: float | None
    """The lead above which an image is a copy. None with too few real images: only identical images are flagged."""


def find_copies(
    images: Rows | np.ndarray,
    seen: Rows | np.ndarray,
    unseen: Rows | np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> Copies:
    """Search all of `seen` for each of `images`. Sides and channels may differ between the sets.

    `unseen` holds real images of other patients. With fewer than 20, `seen` calibrates too: each image is searched
    for among the others, without those of its own patient if `groups` gives a patient for each.
    """
    if not len(seen):
        raise UserError("There are no real images to search for copies of.")
    index = Index(seen)
    trials: list[tuple[np.ndarray, Matches]] = []
    if unseen is not None and len(unseen):
        chosen = _some(len(unseen))
        trials.append((chosen, index.search(unseen[chosen])))
    if unseen is None or len(unseen) < FEWEST_UNSEEN:
        chosen, patients = _some(len(seen)), np.arange(len(seen)) if groups is None else np.asarray(groups)
        trials.append((chosen, index.search(seen[chosen], barred=patients[chosen, None] == patients)))
    similarity = np.concatenate([matches.similarity for _, matches in trials])
    # Duplicated real files say nothing of how alike two patients are.
    typical = scores_of(np.where(similarity < IDENTICAL, similarity, np.nan)).dropna().median()
    threshold = LEAD_FACTOR * typical[LEAD]

    def flag(name: str, positions: np.ndarray, matches: Matches) -> pd.DataFrame:
        scores = scores_of(matches.similarity)
        stands_out = (scores[LEAD] > threshold) & (scores[SIMILARITY] >= LEAST_SIMILARITY)
        # A copy of an image that the real set holds many times has no lead, but is still far too close.
        too_close = CLOSER_FACTOR * (1 - scores[SIMILARITY]) < 1 - typical[SIMILARITY]
        copy = stands_out | too_close | (scores[SIMILARITY] >= IDENTICAL)
        table = pd.DataFrame({name: positions, REAL: matches.position[:, 0], **scores, COPY: copy})
        return table.dropna(subset=SIMILARITY)

    nearest = flag(SYNTHETIC, np.arange(len(images)), index.search(images))
    return Copies(nearest, flag("position", *trials[0]), None if np.isnan(threshold) else float(threshold))


def scores_of(similarity: np.ndarray) -> pd.DataFrame:
    """The best similarity, and its lead over the median runner-up on Fisher's scale, where spreads are even."""
    ranked = -np.sort(-similarity.astype(float), axis=1)
    fisher = pd.DataFrame(np.arctanh(ranked.clip(-IDENTICAL, IDENTICAL)))
    return pd.DataFrame({SIMILARITY: ranked[:, 0], LEAD: fisher[0] - fisher.iloc[:, 1:].median(axis=1)})


def _some(count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_CALIBRATION])
