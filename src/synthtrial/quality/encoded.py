"""The features of the sampled images, each computed once, and what is read from all classes together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from synthtrial.core.columns import LABEL, SOURCE
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.inference import apply
from synthtrial.outputs.verify import X, Y
from synthtrial.quality.samples import Labelled, Sample

TRANSFERS = ("train_synthetic_test_real", "train_real_test_synthetic", "train_real_test_real")


@dataclass(frozen=True)
class Encoded:
    """One class's features, in the order of its sample."""

    sample: Sample
    synthetic: np.ndarray
    reference: np.ndarray
    floor: np.ndarray
    unseen: int
    """How many of the reference's first rows the generator never saw."""


def encode(backbone: Backbone, sample: Sample, synthetic: Labelled, seen: Labelled, unseen: Labelled) -> Encoded:
    def features(source: Labelled, positions: np.ndarray) -> np.ndarray:
        if not len(positions):
            return np.empty((0, backbone.width), np.float32)
        if source.known:
            return source.known[1][np.searchsorted(source.known[0], positions)]
        return apply(backbone, source.images[positions], counted=True)

    def real(positions: np.ndarray) -> np.ndarray:
        rows, new = np.empty((len(positions), backbone.width), np.float32), positions < len(unseen)
        rows[new] = features(unseen, positions[new])
        rows[~new] = features(seen, positions[~new] - len(unseen))
        return rows

    made = features(synthetic, sample.synthetic)
    return Encoded(sample, made, real(sample.reference), real(sample.floor), int(sum(sample.reference < len(unseen))))


def transfer(classes: list[Encoded]) -> dict[str, Any]:
    """Balanced accuracies of linear classifiers trained at equal counts, over the classes that have all three sets."""
    classes = [each for each in classes if each.sample.count]
    if len(classes) < 2:
        return dict.fromkeys([*TRANSFERS, "tested_on"])
    synthetic = [each.synthetic[: each.sample.count] for each in classes]
    floor = [each.floor[: each.sample.count] for each in classes]
    # Testing on seed images flatters a generator, so it is the last resort, and is named.
    held_out = sum(each.unseen > 0 for each in classes) >= 2
    real = [each.reference[: each.unseen if held_out else None] for each in classes]
    scores = (*_scores(synthetic, [real]), *_scores(floor, [synthetic, real]))
    return {**dict(zip(TRANSFERS, scores, strict=True)), "tested_on": "unseen" if held_out else "seen"}


def projection(classes: list[Encoded]) -> pd.DataFrame:
    """Every encoded image on the first two principal axes of the real ones, which are alike for every generator."""
    real, real_labels = _stack([np.concatenate([each.reference, each.floor]) for each in classes])
    synthetic, synthetic_labels = _stack([each.synthetic for each in classes])
    features = np.concatenate([real, synthetic])
    varied = len(real) > 1 and np.ptp(real, axis=0).any()
    points = PCA(2, random_state=0).fit(real).transform(features) if varied else np.zeros((len(features), 2))
    labels = np.array([each.sample.label for each in classes])[np.concatenate([real_labels, synthetic_labels])]
    source = np.repeat(["real", "synthetic"], [len(real), len(synthetic)])
    return pd.DataFrame({SOURCE: source, LABEL: labels, X: points[:, 0], Y: points[:, 1]})


def _scores(train: list[np.ndarray], tests: list[list[np.ndarray]]) -> list[float]:
    model = make_pipeline(StandardScaler(), LogisticRegression(alpha=10, class_weight="balanced", max_iter=1000))
    model.fit(*_stack(train))
    return [
        float(recall_score(labels, model.predict(features), labels=np.unique(labels), average="macro"))
        for features, labels in map(_stack, tests)
    ]


def _stack(by_class: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate(by_class), np.repeat(np.arange(len(by_class)), list(map(len, by_class)))
