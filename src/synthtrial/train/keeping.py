"""Which of a generator's candidates an arm learns from."""

from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.columns import CONFIDENCE, RUN, SUBCLASS
from synthtrial.core.files import open_images, side_of
from synthtrial.nets.features import View, features_of
from synthtrial.nets.params import Encoder
from synthtrial.outputs.generate import WANTED
from synthtrial.outputs.verify import ACCEPTED, PASSED, RECOGNISED, UNVERIFIED


def keep(verified: pd.DataFrame, rule: str, drawn: Path, encoder: Encoder) -> pd.DataFrame:
    """The rows that a rule keeps: at most as many as are wanted, in each run and subclass.

    `accepted` and `unverified` are the verifier's columns. `hard` takes the least sure of the images that it still
    recognises, and `diverse` the most widely spread, in the encoder's features, of those that pass it.
    """
    if rule == "hard":
        ranked = verified[verified[RECOGNISED] == 1].sort_values(CONFIDENCE, kind="stable")
        return ranked[ranked.groupby([RUN, SUBCLASS]).cumcount() < ranked[WANTED]]
    if rule == "diverse" and verified[PASSED].any():
        parts = [part for _, part in verified[verified[PASSED]].groupby([RUN, SUBCLASS])]
        encoder = encoder.sized(side_of(open_images(drawn)))
        features = features_of([View(encoder, Rows.of(drawn, part)) for part in parts])
        return pd.concat(
            part.iloc[_spread(own[:], part[WANTED].iloc[0])] for part, own in zip(parts, features, strict=True)
        )
    return verified[verified[UNVERIFIED if rule == "unverified" else ACCEPTED]]


def _spread(features: np.ndarray, count: int) -> list[int]:
    """Farthest-point sampling: each next image is the one least like those that are taken."""
    taken, nearest = [0], np.full(len(features), np.inf)
    while len(taken) < min(count, len(features)):
        nearest = np.minimum(nearest, np.square(features - features[taken[-1]]).sum(1))
        nearest[taken[-1]] = -1
        taken.append(int(nearest.argmax()))
    return taken
