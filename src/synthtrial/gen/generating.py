"""One generator through all runs of a study."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import RUN, SUBCLASS
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError
from synthtrial.core.seeds import seed_for
from synthtrial.gen.base import Checkpointed, Options, SeedSet
from synthtrial.gen.checkpoints import choose, files_of
from synthtrial.gen.fitting import fit_generator
from synthtrial.gen.params import Count, Drawing
from synthtrial.gen.quota import held_out, quota, seed_set
from synthtrial.gen.registry import GENERATORS
from synthtrial.gen.units import Unit, draw_all, units_of
from synthtrial.gen.vetting import examples, vet
from synthtrial.nets.params import Encoder
from synthtrial.outputs.generate import SEEN, GenerateOutput, GeneratorSummary

NONE_REJECTED = "The verifier rejected none of these images, since it would reject those that go against a shortcut."


def generate(
    design: Design,
    images: Path,
    options: Options,
    drawing: Drawing,
    seed: int,
    outside: SeedSet | Path | None,
    out: GenerateOutput,
) -> None:
    """Write a generator's candidates for every run. `outside` is what `options.source` holds: images or weights."""
    kind = GENERATORS[options.method]
    version, notes = kind.version(options), kind.notes(options)
    names = [design.classes[label] for label in design.parents]
    seeds = [seed_set(design, run, drawing) for run in design.runs]
    unseen = [held_out(design, run, seeds[run]) for run in design.runs]
    wanted = [wanted_in(design, run, seeds[run], options.count or drawing.count, notes) for run in design.runs]
    units = [unit for run in design.runs for unit in units_of(options, seeds[run], wanted[run])]
    if isinstance(outside, Path):
        weights = [outside] * len(units)
        curves = [out.curves.of([])]
    else:
        jobs = [
            _fit(unit, unseen[unit.run], images, names, options, drawing.encoder, seed, outside, notes)
            for unit in units
        ]
        fits = run_jobs("Generators", [replace(job, arguments=(*job.arguments, version)) for job in jobs])
        records = [[fit] for fit in fits]
        if isinstance(options, Checkpointed) and options.choose_by == "verifier":
            jobs = [
                _vet(unit, fit, seeds[unit.run], unseen[unit.run], images, options, drawing.encoder, seed)
                for unit, fit in zip(units, fits, strict=True)
            ]
            records = [[*pair] for pair in zip(fits, run_jobs("Checkpoints", jobs), strict=True)]
        weights, curves = [], []
        for unit, fit, folders in zip(units, fits, records, strict=True):
            scored = pd.concat(pd.read_parquet(folder / "curves.parquet") for folder in folders)
            file, curve = choose(options, fit, scored)
            weights.append(file)
            curves.append(curve.assign(**{RUN: unit.run, SUBCLASS: unit.number}))
    for unit, file in zip(units, weights, strict=True):
        unit.weights_in(out.folder).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, unit.weights_in(out.folder))
    given = outside if kind.hands_over and isinstance(outside, SeedSet) else None
    sources = [_own(given, unit) if given else unit.seed_set(images) for unit in units]
    draw_all(design, units, sources, options, drawing.draws, seed, version, out)
    out.curves.save(pd.concat(curves))
    out.real.save(pd.concat([pd.concat(seeds).assign(**{SEEN: True}), pd.concat(unseen).assign(**{SEEN: False})]))
    if options.exempt:
        notes.append(NONE_REJECTED)
    seed_images = 0 if kind.hands_over else round(sum(len(unit.seen) for unit in units) / len(seeds))
    description = kind.describe(options)
    if any(map(len, curves)):
        learned_from = "outside images" if outside else f"{seed_images:,} real images a run"
        description += f", {options.describe_training(learned_from, drawing.encoder.title)}"
    summary = GeneratorSummary(
        method=options.method,
        for_arms=drawing.seed_from == "train",
        made_elsewhere=kind.hands_over,
        learned_elsewhere=outside is not None and not kind.hands_over,
        seed_images=seed_images,
        notes=list(dict.fromkeys(notes)),
        description=description,
        strip=kind.strip,
    )
    out.summary.save(summary)


def wanted_in(design: Design, run: int, seeds: pd.DataFrame, count: Count, notes: list[str]) -> np.ndarray:
    real, seen = (
        np.bincount(part[SUBCLASS], minlength=len(design.parents)) for part in (design.part(run, "train"), seeds)
    )
    wanted = quota(real, design.parents, count)
    for scarce in np.flatnonzero((seen < 2) & (wanted > 0)).tolist():
        notes.append(f"Run {run} has under 2 seed images of {design.name(scarce)}, so none is drawn.")
        wanted[scarce] = 0
    if not wanted.any():
        raise UserError(f"With gen.count = {count}, run {run} needs no synthetic images. Set it to a number.")
    return wanted


def _fit(
    unit: Unit,
    unseen: pd.DataFrame,
    images: Path,
    names: list[str],
    options: Options,
    encoder: Encoder,
    seed: int,
    outside: SeedSet | None,
    notes: list[str],
) -> Job:
    steps = options.total_steps
    if outside:  # nothing here depends on the run, so all runs share one fit
        arguments = (options.for_fitting(), outside, encoder, None)
        return Job("outside images", fit_generator, arguments, seed_for(seed, "fit", options.method), steps)
    held = Rows.of(images, unseen[unseen[SUBCLASS].isin(unit.subclasses)])
    reference = held if isinstance(options, Checkpointed) and options.choose_by != "last" else None
    if isinstance(options, Checkpointed) and options.choose_by == "fid" and len(held) < 2:
        notes.append(f"Run {unit.run} has too few held-out images for a FID, so a generator keeps its last checkpoint.")
    own = (options.for_fitting(), unit.seed_set(images, names), encoder, reference)
    return Job(
        f"run {unit.run}", fit_generator, own, seed_for(seed, "fit", options.method, unit.run, unit.subclasses), steps
    )


def _vet(
    unit: Unit,
    fit: Path,
    seeds: pd.DataFrame,
    unseen: pd.DataFrame,
    images: Path,
    options: Options,
    encoder: Encoder,
    seed: int,
) -> Job:
    own = (options.for_fitting(), files_of(fit), unit.seed_set(images), unit.subclasses, encoder)
    real = examples(images, seeds), examples(images, unseen)
    return Job(f"run {unit.run}", vet, (*own, *real), seed_for(seed, "vet", unit.run, unit.subclasses))


def _own(outside: SeedSet, unit: Unit) -> SeedSet:
    kept = np.isin(outside.labels, unit.subclasses)
    if not kept.any():
        raise UserError(f"The source holds no images of the classes that run {unit.run} needs. See gen.count.")
    return SeedSet(outside.rows.take(kept), np.searchsorted(unit.subclasses, outside.labels[kept]))
