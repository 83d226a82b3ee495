"""A verifier's look at each checkpoint (iDeComp's closing proposal).

The highest confidence would favour a collapsed generator that draws one easy image a class. So the score is the
distance between the verifier's confidences in drawn images and in held-out real ones.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy  # it loads a submodule on first use, which most generators never come to

from synthtrial.compute.rows import Rows
from synthtrial.core.columns import CURVE, SUBCLASS
from synthtrial.gen import checkpoints
from synthtrial.gen.base import Options, SeedSet
from synthtrial.gen.fitting import build
from synthtrial.nets.inference import apply, load_encoder
from synthtrial.nets.params import Encoder


def examples(images: Path, table: pd.DataFrame) -> SeedSet:
    """A bounded number of each subclass's images, labelled by subclass."""
    kept = table.groupby(SUBCLASS).head(checkpoints.CHECK_IMAGES)
    return SeedSet(Rows.of(images, kept), kept[SUBCLASS].to_numpy(int))


def vet(
    out: Path,
    options: Options,
    files: dict[int, Path],
    seeds: SeedSet,
    subclasses: list[int],
    encoder: Encoder,
    training: SeedSet,
    held_out: SeedSet,
) -> None:
    """A job: `curves.parquet`. The verifier is a linear classifier of all subclasses, which learns from `training`."""
    from sklearn.linear_model import LogisticRegression  # a second of importing, which other rules need not pay
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    generator = build(options, seeds)
    backbone = load_encoder(encoder, generator.side)
    verifier = make_pipeline(StandardScaler(), LogisticRegression(alpha=10, class_weight="balanced", max_iter=1000))
    verifier.fit(apply(backbone, training.rows), training.labels)

    def confidence(features: np.ndarray, subclass: int) -> np.ndarray:
        return verifier.predict_proba(features)[:, np.searchsorted(verifier.classes_, subclass)]

    usual = []
    for subclass in subclasses:  # as in `verify`, training images stand in only where none is held out
        real = held_out if subclass in held_out.labels else training
        usual.append(confidence(apply(backbone, real.rows.take(real.labels == subclass)), subclass))
    rows = []
    for step, features in checkpoints.features(generator, files, seeds, backbone):
        drawn = map(confidence, np.split(features, len(subclasses)), subclasses, strict=True)
        gaps = map(scipy.stats.wasserstein_distance, drawn, usual, strict=True)
        rows.append((step, checkpoints.MINIMISED["verifier"], np.mean([*gaps])))
    pd.DataFrame(rows, columns=CURVE).to_parquet(out / "curves.parquet", index=False)
