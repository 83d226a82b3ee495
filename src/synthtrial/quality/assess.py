"""All the figures for one generator's images: quality, diversity and copying."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synthtrial.compute.jobs import Job, advance, run_jobs
from synthtrial.core.columns import LABEL
from synthtrial.core.files import side_of, write_json
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.inference import load_encoder, logits_of
from synthtrial.nets.params import Encoder
from synthtrial.outputs.generate import SEEN
from synthtrial.outputs.verify import (
    COLLAPSED,
    COMPARED,
    COMPARED_UNSEEN,
    COPY,
    COPY_RATE,
    COPY_RATE_UNSEEN,
    FIGURES,
    FLOOR,
    SYNTHETIC,
    UNSEEN,
    QualitySummary,
)
from synthtrial.quality.copies import find_copies
from synthtrial.quality.encoded import Encoded, encode, projection, transfer
from synthtrial.quality.figures import collapsed, figures
from synthtrial.quality.membership import attack
from synthtrial.quality.samples import Labelled, Sets, draw_samples
from synthtrial.quality.shared import with_real_features

__all__ = ["Assessment", "Labelled", "assess", "assess_all", "class_figures", "measure", "steps"]


@dataclass(frozen=True)
class Assessment:
    """A figure that cannot be had is null."""

    quality: pd.DataFrame
    """A row a class: `class_figures`, the images given, and the rates of copying."""
    summary: QualitySummary
    nearest: pd.DataFrame
    """`Copies.nearest`, for every synthetic image."""
    pca: pd.DataFrame
    """`encoded.projection`."""
    attack: pd.DataFrame
    """`membership.attack`."""


def assess_all(encoder: Encoder, runs: dict[str, Sets]) -> list[Path]:
    """For each named run, the folder that `assess` writes."""
    shared = zip(runs, with_real_features(encoder, list(runs.values())), strict=True)
    return run_jobs("Quality", [Job(name, assess, (encoder, *sets), steps=steps(*sets)) for name, sets in shared])


def assess(out: Path, encoder: Encoder, synthetic: Labelled, seen: Labelled, unseen: Labelled) -> None:
    """A job, which saves an `Assessment`. `seen` is the seed set, and `unseen` any real images of other patients.

    Every synthetic image is searched for in the whole seed set. The encoder sees a sample: for each class, 128
    synthetic, 128 reference and 128 floor images at most, fewer with more classes, down to 32 from eight classes on.
    """
    found = measure(encoder, synthetic, seen, unseen)
    write_json(out / "summary.json", asdict(found.summary))
    for name in ("quality", "nearest", "pca", "attack"):
        getattr(found, name).to_parquet(out / f"{name}.parquet", index=False)


def steps(synthetic: Labelled, seen: Labelled, unseen: Labelled) -> int:
    """How far `assess` advances the progress bar: a step an encoded image, and one for the copy search."""
    samples = draw_samples(synthetic, seen, unseen)
    return 1 + sum(
        len(each.synthetic) + (0 if seen.known else len(each.reference) + len(each.floor)) for each in samples
    )


def measure(
    encoder: Encoder, synthetic: Labelled, seen: Labelled, unseen: Labelled, *, most: int | None = None
) -> Assessment:
    """`assess` without the files. `most` replaces its bound on the images encoded for each set of a class."""
    copies = find_copies(synthetic.images, seen.images, unseen.images, seen.groups)
    advance()
    backbone = load_encoder(encoder, side_of(seen.images))
    samples = draw_samples(synthetic, seen, unseen, most)
    classes = [encode(backbone, sample, synthetic, seen, unseen) for sample in samples]
    flags, real_flags = copies.nearest[COPY], copies.baseline[COPY]
    real_labels = (unseen if len(unseen) else seen).labels[copies.baseline["position"]]
    rows = [
        {
            LABEL: each.sample.label,
            SYNTHETIC: np.sum(synthetic.labels == each.sample.label),
            SEEN: np.sum(seen.labels == each.sample.label),
            UNSEEN: np.sum(unseen.labels == each.sample.label),
            **class_figures(backbone, each),
            COPY_RATE: flags[synthetic.labels == each.sample.label].mean(),
            COPY_RATE_UNSEEN: real_flags[real_labels == each.sample.label].mean(),
        }
        for each in classes
    ]
    summary = QualitySummary(
        encoder=encoder.title,
        size=backbone.size,
        **transfer(classes),
        copy_rate=float(flags.mean()) if len(flags) else None,
        copy_rate_unseen=float(real_flags.mean()) if len(real_flags) else None,
        copy_threshold=copies.threshold,
        copy_baseline="unseen" if len(unseen) else "left_out",
    )
    quality = pd.DataFrame(rows).astype({COLLAPSED: "boolean"})
    return Assessment(quality, summary, copies.nearest, projection(classes), attack(synthetic, seen, unseen, most))


def class_figures(backbone: Backbone, encoded: Encoded) -> dict[str, Any]:
    """Each figure beside its floor, at equal counts."""
    count = encoded.sample.count
    made, floor = (
        figures(encoded.reference[:count], features[:count], logits_of(backbone, features[:count]))
        for features in (encoded.synthetic, encoded.floor)
    )
    row: dict[str, Any] = {COMPARED: count, COMPARED_UNSEEN: min(count, encoded.unseen)}
    for name in FIGURES:
        row |= {name: made[name], name + FLOOR: floor[name]}
    return row | {COLLAPSED: collapsed(made, floor)}
