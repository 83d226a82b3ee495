"""Whether something other than the anatomy gives the label away: the image's size, borders, corners or site."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from synthtrial.core.columns import GROUP, IMAGE, LABEL, SITE
from synthtrial.data.decoding.store import Picture
from synthtrial.outputs.fetch import GIVEN, HEIGHT, WIDTH

_MOST_IMAGES = 3000
_FOLDS = 5
_STRONG = 0.4
"""The share of the way from guessing to a perfect score at which a shortcut is reported."""


def shortcut_scores(manifest: pd.DataFrame, pictures: Sequence[Picture]) -> tuple[dict[str, float], float]:
    """The balanced accuracy of a small tree on each cue alone, on unseen groups; and the score that is suspicious.

    Given test images take no part.
    """
    from sklearn.tree import DecisionTreeClassifier

    rows = manifest[~manifest[GIVEN].isin(["test", "external"])]
    rows = rows.sample(min(len(rows), _MOST_IMAGES), random_state=0)
    groups = rows.groupby(LABEL)[GROUP].nunique()
    rows = rows[rows[LABEL].isin(groups.index[groups >= _FOLDS])]
    labels, names = pd.factorize(rows[LABEL])
    if len(names) < 2:
        return {}, 1.0
    # Deal the groups out class by class, so that every fold has every class.
    fold = pd.factorize(rows[GROUP].iloc[np.argsort(labels, kind="stable")])[0] % _FOLDS
    fold = fold[np.argsort(np.argsort(labels, kind="stable"))]
    scores = {}
    own = [pictures[row] for row in rows[IMAGE]]
    rows = rows.assign(depth=[picture.depth for picture in own])
    for cue, features in _cues(rows, np.stack([picture.thumbnail for picture in own])).items():
        guessed = np.empty_like(labels)
        for held in np.unique(fold):
            tree = DecisionTreeClassifier(
                max_leaf_nodes=4 * len(names), min_samples_leaf=2, class_weight="balanced", random_state=0
            )
            guessed[fold == held] = tree.fit(features[fold != held], labels[fold != held]).predict(
                features[fold == held]
            )
        scores[cue] = round(
            float(np.mean([np.mean(guessed[labels == label] == label) for label in range(len(names))])), 3
        )
    chance = 1 / len(names)
    luck = 3 * chance * np.sqrt(chance * (1 - chance) * (1 / groups[names]).sum())
    return scores, min(chance + max(_STRONG * (1 - chance), luck), 0.99)


def _cues(rows: pd.DataFrame, thumbnails: np.ndarray) -> dict[str, np.ndarray]:
    def levels(*regions: np.ndarray) -> np.ndarray:
        return np.column_stack([measure(region, axis=(1, 2)) for region in regions for measure in (np.mean, np.std)])

    edges, ends = (slice(None, 3), slice(-3, None)), (slice(None, 8), slice(-8, None))
    cues = {
        "size": np.column_stack([rows[WIDTH], rows[HEIGHT], rows[WIDTH] / rows[HEIGHT], rows["depth"]]),
        "borders": levels(*(thumbnails[:, edge] for edge in edges), *(thumbnails[:, :, edge] for edge in edges)),
        "corners": levels(*(thumbnails[:, down, across] for down in ends for across in ends)),
    }
    if SITE in rows:
        cues["site"] = pd.get_dummies(rows[SITE]).to_numpy()
    return cues
