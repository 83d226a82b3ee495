"""The networks that one generator consists of, and drawing from them."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import IMAGE, LABEL, RUN, SUBCLASS
from synthtrial.core.design import Design
from synthtrial.core.files import create_images, open_images
from synthtrial.core.seeds import seed_for
from synthtrial.gen.base import Options, SeedSet
from synthtrial.gen.fitting import draw
from synthtrial.gen.registry import GENERATORS
from synthtrial.outputs.generate import (
    DRAW,
    EXEMPT,
    PARENT_A,
    PARENT_B,
    SOFT,
    WANTED,
    WEIGHT,
    GenerateOutput,
    soft_labels,
)


@dataclass(frozen=True)
class Unit:
    """One network: a run's generator for one subclass or, if it is shared, for several."""

    run: int
    subclasses: list[int]
    wanted: list[int]
    seen: pd.DataFrame
    shared: bool

    @property
    def number(self) -> int:
        """Its subclass, or -1 if it is shared."""
        return -1 if self.shared else self.subclasses[0]

    def weights_in(self, folder: Path) -> Path:
        return folder / "weights" / f"{self.run}-{'all' if self.shared else self.number}.safetensors"

    def origin(self, made: pd.DataFrame) -> dict[str, np.ndarray]:
        """The columns parent_a, parent_b and weight, from the provenance table that `draw` wrote."""
        real = np.append(self.seen[IMAGE], -1)  # so that position -1, which means no parent, gives -1
        return {PARENT_A: real[made["first"]], PARENT_B: real[made["second"]], WEIGHT: made[WEIGHT].to_numpy()}

    def soft(self, made: pd.DataFrame, groups: list[int]) -> np.ndarray | None:
        """That table's soft labels, as probabilities of the groups that the study's subclasses belong to."""
        own = soft_labels(made)
        return None if own is None else own @ np.eye(max(groups) + 1)[np.take(groups, self.subclasses)]

    def seed_set(self, images: Path, names: Sequence[str] = ()) -> SeedSet:
        """`names` are the classes of the study's subclasses."""
        own = tuple(names[subclass] for subclass in self.subclasses) if names else ()
        return SeedSet(Rows.of(images, self.seen), np.searchsorted(self.subclasses, self.seen[SUBCLASS]), own)


def units_of(options: Options, seeds: pd.DataFrame, wanted: np.ndarray) -> list[Unit]:
    """One run's networks, for the subclasses of which images are wanted."""
    kind = GENERATORS[options.method]
    shared, needy = kind.shared, (np.unique(seeds[SUBCLASS]) if kind.sees_all else np.flatnonzero(wanted)).tolist()
    return [
        Unit(int(seeds[RUN].iloc[0]), own, wanted[own].tolist(), seeds[seeds[SUBCLASS].isin(own)], shared)
        for own in ([needy] if shared else [[subclass] for subclass in needy])
    ]


def draw_all(
    design: Design,
    units: list[Unit],
    sources: list[SeedSet],
    options: Options,
    draws: int,
    seed: int,
    version: str,
    out: GenerateOutput,
) -> None:
    """With the weights in `out`, draw `draws` times the wanted images."""
    jobs = []
    for unit, source in zip(units, sources, strict=True):
        counts, name = [draws * wanted for wanted in unit.wanted], ("draw", options.method, unit.run, unit.subclasses)
        arguments = (options, unit.weights_in(out.folder), source, counts, version, unit.run == 0)
        jobs.append(Job(f"run {unit.run}", draw, arguments, seed_for(seed, *name), sum(counts)))
    _gather(design, units, run_jobs("Drawing", jobs), options, out)


def _gather(design: Design, units: list[Unit], folders: list[Path], options: Options, out: GenerateOutput) -> None:
    tables = []
    for unit, folder in zip(units, folders, strict=True):
        made = pd.read_parquet(folder / "provenance.parquet")
        subclass = np.take(unit.subclasses, made[LABEL])
        columns = {RUN: unit.run, LABEL: np.take(design.parents, subclass), SUBCLASS: subclass}
        columns |= {DRAW: made[DRAW], WANTED: np.take(unit.wanted, made[LABEL])}
        columns |= unit.origin(made) | {EXEMPT: options.exempt}
        soft = unit.soft(made, [*range(len(design.parents))])
        tables.append(pd.DataFrame(columns).join(pd.DataFrame(soft).add_prefix(SOFT)))
        if (folder / "files").exists():
            shutil.copytree(folder / "files", unit.weights_in(out.folder).with_suffix(""))
    candidates = pd.concat(tables, ignore_index=True).reset_index(names=IMAGE)
    for subclass, name in enumerate(candidates.filter(like=SOFT)):  # a generator may give none in some runs
        candidates[name] = candidates[name].fillna((candidates[SUBCLASS] == subclass).astype(float))
    out.candidates.save(candidates)
    parts = [open_images(folder / "images.npy") for folder in folders]
    np.concatenate(parts, out=create_images(out.images, (len(candidates), *parts[0].shape[1:])))
    strips = [folder / "strips.npy" for unit, folder in zip(units, folders, strict=True) if unit.run == 0]
    if strips[0].exists():
        np.save(out.strips, np.concatenate([np.load(file) for file in strips]))
