"""One generator through all runs of a study."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError
from synthtrial.core.files import create_images, open_images, write_json
from synthtrial.core.seeds import seed_for
from synthtrial.gen.base import Checkpointed, Options, SeedSet
from synthtrial.gen.fitting import draw, fit_generator
from synthtrial.gen.params import Drawing
from synthtrial.gen.quota import held_out, quota, seed_set
from synthtrial.gen.registry import GENERATORS


@dataclass(frozen=True)
class _Unit:
    """One network: a run's generator for one subclass or, if it is shared, for several."""

    run: int
    subclasses: list[int]
    wanted: list[int]
    seen: pd.DataFrame
    unseen: pd.DataFrame

    def seed_set(self, images: Path) -> SeedSet:
        return SeedSet(Rows.of(images, self.seen), np.searchsorted(self.subclasses, self.seen["subclass"]))


def generate(
    design: Design,
    images: Path,
    options: Options,
    drawing: Drawing,
    seed: int,
    outside: SeedSet | Path | None,
    out: Path,
) -> None:
    """Write a generator's candidates for every run. `outside` is what `options.source` holds: images or weights.

    - `images.npy` and `candidates.parquet`, a row each: image, run, label, subclass, draw (its turn within the
      subclass), wanted (the images wanted for that subclass), parent_a, parent_b (real images, or -1) and weight.
    - `real.parquet`: run, image, role, label, group, and seen (true for the seed set, false for held-out images).
    - `curves.parquet`, `summary.json`, `weights/RUN-SUBCLASS.safetensors`, and `strips.npy` for some methods.
    """
    kind = GENERATORS[options.method]
    notes: list[str] = []
    seeds = [seed_set(design, run, drawing) for run in design.runs]
    unseen = [held_out(design, run, seeds[run]) for run in design.runs]
    units = [
        unit for run in design.runs for unit in _units(design, seeds[run], unseen[run], drawing, kind.shared, notes)
    ]
    out.mkdir(parents=True, exist_ok=True)
    if isinstance(outside, Path):
        weights = [outside] * len(units)
        curves = [pd.DataFrame(columns=["step", "series", "value", "run", "subclass"])]
    else:
        fitted = run_jobs("Generators", [_fit(unit, images, options, drawing, seed, outside, notes) for unit in units])
        weights = [folder / "weights.safetensors" for folder in fitted]
        curves = [
            pd.read_parquet(folder / "curves.parquet").assign(
                run=unit.run, subclass=-1 if kind.shared else unit.subclasses[0]
            )
            for unit, folder in zip(units, fitted, strict=True)
        ]
    jobs = []
    for unit, file in zip(units, weights, strict=True):
        source = _own(outside, unit) if kind.hands_over and isinstance(outside, SeedSet) else unit.seed_set(images)
        counts = [drawing.draws * wanted for wanted in unit.wanted]
        name = ("draw", options.method, unit.run, unit.subclasses)
        jobs.append(Job(f"run {unit.run}", draw, (options, file, source, counts), seed_for(seed, *name), sum(counts)))
        (out / "weights").mkdir(exist_ok=True)
        shutil.copyfile(
            file, out / "weights" / f"{unit.run}-{'all' if kind.shared else unit.subclasses[0]}.safetensors"
        )
    _gather(design, units, run_jobs("Drawing", jobs), out)
    pd.concat(curves).to_parquet(out / "curves.parquet", index=False)
    real = pd.concat([*(part.assign(seen=True) for part in seeds), *(part.assign(seen=False) for part in unseen)])
    real[["run", "image", "role", "label", "group", "seen"]].to_parquet(out / "real.parquet", index=False)
    summary = {"method": options.method, "for_arms": drawing.seed_from == "train", "made_elsewhere": kind.hands_over}
    summary["seed_images"] = 0 if kind.hands_over else round(np.mean([len(part) for part in seeds]))
    write_json(out / "summary.json", summary | {"notes": list(dict.fromkeys(notes))})


def _units(
    design: Design, seeds: pd.DataFrame, unseen: pd.DataFrame, drawing: Drawing, shared: bool, notes: list[str]
) -> list[_Unit]:
    run, subclasses = int(seeds["run"].iloc[0]), len(design.parents)
    wanted = quota(
        np.bincount(design.part(run, "train")["subclass"], minlength=subclasses), design.parents, drawing.count
    )
    scarce = (np.bincount(seeds["subclass"], minlength=subclasses) < 2) & (wanted > 0)
    notes += [
        f"Run {run} has under 2 seed images of {design.name(s)}, so none is drawn." for s in np.flatnonzero(scarce)
    ]
    needy = np.flatnonzero((wanted > 0) & ~scarce).tolist()
    if not needy:
        raise UserError(f"With gen.count = {drawing.count}, run {run} needs no synthetic images. Set it to a number.")
    return [
        _Unit(run, own, wanted[own].tolist(), seeds[seeds["subclass"].isin(own)], unseen[unseen["subclass"].isin(own)])
        for own in ([needy] if shared else [[subclass] for subclass in needy])
    ]


def _fit(
    unit: _Unit, images: Path, options: Options, drawing: Drawing, seed: int, outside: SeedSet | None, notes: list[str]
) -> Job:
    steps = getattr(options, "steps", 1)
    if outside:  # nothing here depends on the run, so all runs share one fit
        arguments = (options.for_fitting(), outside, drawing.encoder, None)
        return Job("outside images", fit_generator, arguments, seed_for(seed, "fit", options.method), steps)
    reference = Rows.of(images, unit.unseen)
    if not isinstance(options, Checkpointed):
        reference = None
    elif options.choose_by == "fid" and len(reference) < 2:
        notes.append(f"Run {unit.run} has too few held-out images for a FID, so a generator keeps its last checkpoint.")
        reference = None
    name = ("fit", options.method, unit.run, unit.subclasses)
    own = (options.for_fitting(), unit.seed_set(images), drawing.encoder, reference)
    return Job(f"run {unit.run}", fit_generator, own, seed_for(seed, *name), steps)


def _own(outside: SeedSet, unit: _Unit) -> SeedSet:
    kept = np.isin(outside.labels, unit.subclasses)
    if not kept.any():
        raise UserError(f"The source holds no images of the classes that run {unit.run} needs. See gen.count.")
    return SeedSet(outside.rows.take(kept), np.searchsorted(unit.subclasses, outside.labels[kept]))


def _gather(design: Design, units: list[_Unit], folders: list[Path], out: Path) -> None:
    tables = []
    for unit, folder in zip(units, folders, strict=True):
        made = pd.read_parquet(folder / "provenance.parquet")
        real = np.append(unit.seen["image"], -1)  # position -1 stays -1
        subclass = np.take(unit.subclasses, made["label"])
        columns = {"run": unit.run, "label": np.take(design.parents, subclass), "subclass": subclass}
        columns |= {"draw": made["draw"], "wanted": np.take(unit.wanted, made["label"])}
        columns |= {"parent_a": real[made["first"]], "parent_b": real[made["second"]], "weight": made["weight"]}
        tables.append(pd.DataFrame(columns))
    candidates = pd.concat(tables, ignore_index=True).reset_index(names="image")
    candidates.to_parquet(out / "candidates.parquet", index=False)
    parts = [open_images(folder / "images.npy") for folder in folders]
    np.concatenate(parts, out=create_images(out / "images.npy", (len(candidates), *parts[0].shape[1:])))
    strips = [folder / "strips.npy" for unit, folder in zip(units, folders, strict=True) if unit.run == 0]
    if strips[0].exists():
        np.save(out / "strips.npy", np.concatenate([np.load(file) for file in strips]))
