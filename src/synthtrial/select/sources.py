"""The images that selectors learn from, and what the pool and the encoder make of them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import LABEL, ROLE, RUN
from synthtrial.core.design import Design, rank_in_class
from synthtrial.core.files import side_of
from synthtrial.nets.inference import layer_means, load_encoder
from synthtrial.nets.params import Encoder
from synthtrial.nets.training import predict_all
from synthtrial.outputs.generate import DRAW
from synthtrial.outputs.methods import RAS, Method
from synthtrial.outputs.verify import ACCEPTED, Synthetic
from synthtrial.select.params import SelectParams
from synthtrial.select.systems import Member, scored_rows


@dataclass(frozen=True)
class Source:
    """The images that some selectors learn from, in the order of use."""

    method: Method
    images: Path
    table: pd.DataFrame


@dataclass(frozen=True)
class Evidence:
    descriptors: np.ndarray
    opinions: np.ndarray
    """The members' probabilities, as (member, image, class)."""
    labels: np.ndarray

    def first(self, count: int) -> Evidence:
        """Of each class."""
        kept = rank_in_class(self.labels) < count
        return Evidence(self.descriptors[kept], self.opinions[:, kept], self.labels[kept])

    def __add__(self, other: Evidence) -> Evidence:
        return Evidence(
            np.concatenate([self.descriptors, other.descriptors]),
            np.concatenate([self.opinions, other.opinions], axis=1),
            np.concatenate([self.labels, other.labels]),
        )


def real_source(design: Design, images: Path, seeds: pd.DataFrame, params: SelectParams) -> Source:
    """The seed set or, with `real_images`, a shorter or longer stretch of the order that it was taken from."""
    source, count = Source(RAS, images, seeds), params.max_images
    if params.real_images != "seed":
        roles = ["val", "train"] if (seeds[ROLE] == "val").any() else ["train"]
        offered = pd.concat([design.part(run, *roles) for run in design.runs])
        source, count = replace(source, table=offered), min(count, params.real_images)
    return replace(source, table=source.table.groupby([RUN, LABEL]).head(count))


def synthetic_source(made: Synthetic) -> Source:
    accepted = made.verified.query(ACCEPTED).sort_values(DRAW, kind="stable")
    return Source(Method("sas", made.generator), made.images, accepted)


def gather(sources: list[Source], pools: list[list[Member]], encoder: Encoder) -> dict[tuple[Method, int], Evidence]:
    """By source and run, where the source has images. Jobs keep it, so new selectors run no network again."""
    tables = {
        (source.method, run): (source.images, table)
        for source in sources
        for run in range(len(pools))
        if len(table := source.table[source.table[RUN] == run])
    }
    rows = {key: Rows.of(images, table) for key, (images, table) in tables.items()}
    asked = [(member.fitted, own) for (_, run), own in rows.items() for member in pools[run]]
    answers = iter(predict_all("The pool on the selectors' images", asked))
    return {
        (method, run): Evidence(descriptors, np.stack([next(answers) for _ in pools[run]]), table[LABEL].to_numpy(int))
        for ((method, run), (_, table)), descriptors in zip(
            tables.items(), _describe_all([*rows.values()], encoder), strict=True
        )
    }


def describe_scored(design: Design, images: Path, encoder: Encoder) -> list[np.ndarray]:
    """The descriptors of each run's scored images."""
    parts = [scored_rows(design, images, run) for run in design.runs]
    found = iter(_describe_all([rows for own in parts for rows in own], encoder))
    return [np.concatenate([next(found) for _ in own]) for own in parts]


def _describe_all(parts: list[Rows], encoder: Encoder) -> list[np.ndarray]:
    jobs = [Job("descriptors", describe, (encoder, rows), steps=len(rows)) for rows in parts]
    return [np.load(folder / "descriptors.npy") for folder in run_jobs("Descriptors", jobs)]


def describe(out: Path, encoder: Encoder, images: Rows) -> None:
    """A job: `descriptors.npy`."""
    np.save(out / "descriptors.npy", layer_means(load_encoder(encoder, side_of(images)), images))
