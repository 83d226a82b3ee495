"""The networks that one generator consists of, and drawing from them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.design import Design
from synthtrial.core.files import create_images, open_images
from synthtrial.core.seeds import seed_for
from synthtrial.gen.base import Options, SeedSet
from synthtrial.gen.fitting import draw
from synthtrial.gen.registry import GENERATORS
from synthtrial.outputs.generate import GenerateOutput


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
        real = np.append(self.seen["image"], -1)  # so that position -1, which means no parent, gives -1
        return {"parent_a": real[made["first"]], "parent_b": real[made["second"]], "weight": made["weight"].to_numpy()}

    def seed_set(self, images: Path) -> SeedSet:
        return SeedSet(Rows.of(images, self.seen), np.searchsorted(self.subclasses, self.seen["subclass"]))


def units_of(options: Options, seeds: pd.DataFrame, wanted: np.ndarray) -> list[Unit]:
    """One run's networks, for the subclasses of which images are wanted."""
    shared, needy = GENERATORS[options.method].shared, np.flatnonzero(wanted).tolist()
    return [
        Unit(int(seeds["run"].iloc[0]), own, wanted[own].tolist(), seeds[seeds["subclass"].isin(own)], shared)
        for own in ([needy] if shared else [[subclass] for subclass in needy])
    ]


def draw_all(
    design: Design,
    units: list[Unit],
    sources: list[SeedSet],
    options: Options,
    draws: int,
    seed: int,
    out: GenerateOutput,
) -> None:
    """With the weights in `out`, draw `draws` times the wanted images."""
    jobs = []
    for unit, source in zip(units, sources, strict=True):
        counts, name = [draws * wanted for wanted in unit.wanted], ("draw", options.method, unit.run, unit.subclasses)
        arguments = (options, unit.weights_in(out.folder), source, counts)
        jobs.append(Job(f"run {unit.run}", draw, arguments, seed_for(seed, *name), sum(counts)))
    _gather(design, units, run_jobs("Drawing", jobs), out)


def _gather(design: Design, units: list[Unit], folders: list[Path], out: GenerateOutput) -> None:
    tables = []
    for unit, folder in zip(units, folders, strict=True):
        made = pd.read_parquet(folder / "provenance.parquet")
        subclass = np.take(unit.subclasses, made["label"])
        columns = {"run": unit.run, "label": np.take(design.parents, subclass), "subclass": subclass}
        columns |= {"draw": made["draw"], "wanted": np.take(unit.wanted, made["label"])}
        columns |= unit.origin(made)
        tables.append(pd.DataFrame(columns))
    candidates = pd.concat(tables, ignore_index=True).reset_index(names="image")
    out.candidates.save(candidates)
    parts = [open_images(folder / "images.npy") for folder in folders]
    np.concatenate(parts, out=create_images(out.images, (len(candidates), *parts[0].shape[1:])))
    strips = [folder / "strips.npy" for unit, folder in zip(units, folders, strict=True) if unit.run == 0]
    if strips[0].exists():
        np.save(out.strips, np.concatenate([np.load(file) for file in strips]))
