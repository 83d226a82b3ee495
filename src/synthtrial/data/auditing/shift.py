"""Whether test, external or a site's images can be told from the training images.

A classifier two-sample test (Lopez-Paz and Oquab 2017) on plain cues of how an image was made. Images are compared
only within a class, so another mix of classes is no shift. Nothing that is fitted or chosen follows from it.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.ndimage import laplace

from synthtrial.core.columns import GROUP, IMAGE, LABEL, SITE
from synthtrial.data.finding.entries import count, some
from synthtrial.outputs.fetch import GIVEN, HEIGHT, LEAKED, WIDTH, Fault, Shift

STRONG = 0.75
CLEAR = 3.5
"""A shift is reported from an AUC of `STRONG`, if that lies this many standard errors above a half."""
MOST_SITES = 12
_MOST_IMAGES, _MOST_OF_A_CLASS = 600, 150
"""On each side of a comparison."""
_FOLDS = 5
_STEPS = {
    "test": "Expect test scores below those on validation. Find out how the two parts were made; if the split means "
    "nothing, set data.given_split to ignore.",
    "external": "Expect lower scores there. Adding training images from more sources helps most.",
    "site": "Set split.hold_out to site to see how a model fares at a site that it has not seen.",
}

Cues = dict[str, np.ndarray]


def shifts(manifest: pd.DataFrame, pixels: Callable[[int], np.ndarray]) -> list[Shift]:
    """For each set that has enough patients: all classes together, then each class."""
    training = manifest[~manifest[GIVEN].isin(["test", "external"]) & ~manifest[LEAKED]]
    pairs = [(kind, "", manifest[manifest[GIVEN] == kind], training) for kind in ("test", "external")]
    if SITE in manifest:
        sites = manifest.loc[manifest[SITE] != "", SITE].value_counts().index[:MOST_SITES]
        pairs += [("site", site, manifest[manifest[SITE] == site], training[training[SITE] != site]) for site in sites]
    return [Shift(kind, site, *found) for kind, site, own, others in pairs for found in compare(own, others, pixels)]


def compare(
    own: pd.DataFrame, others: pd.DataFrame, pixels: Callable[[int], np.ndarray]
) -> Iterator[tuple[str | None, float, bool, str | None]]:
    """The class, the AUC on unseen patients, whether it is a shift, and then the cue that tells most."""
    sizes = pd.concat([side.groupby(LABEL)[GROUP].nunique() for side in (own, others)], axis=1)
    labels = sorted(sizes.index[sizes.fillna(0).min(axis=1) >= _FOLDS])
    if not labels:
        return
    most = min(_MOST_OF_A_CLASS, max(_MOST_IMAGES // len(labels), 20))
    rows = pd.concat([_sample(side, labels, most).assign(own=side is own) for side in (own, others)], ignore_index=True)
    measured = [cues_of(pixels(row[IMAGE]), row[WIDTH], row[HEIGHT]) for row in rows.to_dict("records")]
    cues = {cue: np.stack([one[cue] for one in measured]) for cue in measured[0]}
    patients = rows.groupby([LABEL, "own"])[GROUP].nunique().unstack().loc[labels].to_numpy()
    weights = 12 * patients.prod(1) / (patients.sum(1) + 1)  # one over the variance of an AUC by chance

    def scores(features: np.ndarray) -> np.ndarray:
        by_class = _aucs(features, rows, labels)
        return np.r_[np.average(by_class, weights=weights), by_class]

    aucs = scores(np.hstack(list(cues.values())))
    clear = (aucs >= STRONG) & ((aucs - 0.5) * np.sqrt(np.r_[weights.sum(), weights]) >= CLEAR)
    alone = pd.DataFrame({cue: scores(features) for cue, features in cues.items() if clear.any()})
    for at, label in enumerate([None, *labels]):
        yield label, round(float(aucs[at]), 3), bool(clear[at]), str(alone.loc[at].idxmax()) if clear[at] else None


def cues_of(image: np.ndarray, width: int, height: int) -> Cues:
    colours = image.reshape(-1, image.shape[2]).astype(np.float32)
    grey = colours.mean(1).reshape(image.shape[:2])
    tint = colours - colours.mean(1, keepdims=True)
    cells = np.array([[cell.mean() for cell in np.array_split(band, 4, 1)] for band in np.array_split(grey, 4)])
    edges = [np.abs(laplace(grey[::step, ::step])) / (grey.std() + 1) for step in (1, 2, 4)]
    cues = {
        "size": np.array([width, height, width / height]),
        "brightness": np.r_[np.percentile(grey, [1, 10, 50, 90, 99]), grey.std()],
        "sharpness": np.array([measure(edge) for edge in edges for measure in (np.mean, np.median)]),
        "framing": (cells - cells.mean()).ravel() / (grey.std() + 1),
    }
    return cues | ({"colour": np.r_[tint.mean(0), tint.std(0)]} if image.shape[2] > 1 else {})


def faults(found: list[Shift]) -> Iterator[Fault]:
    for kind, step in _STEPS.items():
        if not (clear := [one for one in found if one.kind == kind and one.clear]):
            continue
        worst = max(clear, key=lambda one: (one.label is None, one.auc))
        sites = list(dict.fromkeys(one.site for one in clear))
        whose = f"Images of {count(len(sites), 'site')} ({some(sites)})" if kind == "site" else f"The {kind} images"
        classes = sorted({one.label for one in clear if one.label is not None})
        where = f" in the class{'es' * (len(classes) > 1)} {some(classes)}" * (worst.label is not None)
        yield Fault(
            "weakens" if kind == "test" else "note",
            f"{whose} can be told from the {'other ' * (kind == 'site')}training images{where} "
            f"(AUC {'up to ' * (len(sites) > 1 or bool(where and classes[1:]))}{worst.auc:.2f}), "
            f"most of all by their {worst.cue}.",
            step,
        )


def _sample(rows: pd.DataFrame, labels: list[str], most: int) -> pd.DataFrame:
    """Of as many patients as there are."""
    rows = rows[rows[LABEL].isin(labels)].sample(frac=1, random_state=0)
    return rows.iloc[np.argsort(rows.groupby([LABEL, GROUP]).cumcount(), kind="stable")].groupby(LABEL).head(most)


def _aucs(features: np.ndarray, rows: pd.DataFrame, labels: list[str]) -> np.ndarray:
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.metrics import roc_auc_score

    features, cell = np.column_stack([features, pd.get_dummies(rows[LABEL])]), [LABEL, "own"]
    # Patients are dealt out cell by cell, so that every fold has both sides of every class.
    dealt = pd.Series(pd.factorize((ordered := rows.sort_values(cell, kind="stable"))[GROUP])[0], ordered.index)
    folds, guesses = dealt.sort_index().to_numpy() % _FOLDS, np.zeros(len(rows))
    for held in (folds == fold for fold in np.unique(folds)):
        learnt = rows[~held]
        if learnt["own"].nunique() == 2:
            forest = ExtraTreesClassifier(30, min_samples_leaf=3, max_features=0.5, random_state=0)
            forest.fit(features[~held], learnt["own"], 1 / learnt.groupby(cell)[GROUP].transform("size"))
            guesses[held] = forest.predict_proba(features[held])[:, 1]
    return np.array([roc_auc_score(rows["own"][of], guesses[of]) for of in (rows[LABEL] == one for one in labels)])
