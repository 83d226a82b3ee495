"""A study's time on this machine: the trainings that its stages would ask for, at the measured pace of each network."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import torch

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import LABEL
from synthtrial.data.survey import Survey
from synthtrial.gen.base import CHUNK, Checkpointed, Options, SeedSet
from synthtrial.gen.checkpoints import CHECK_IMAGES
from synthtrial.gen.fitting import build
from synthtrial.gen.registry import GENERATORS
from synthtrial.model.unusual import most_described
from synthtrial.nets.pace import HEAD_SECONDS, Pace, Paces, Timer, clock, pace_of, seconds_a_step
from synthtrial.nets.params import Encoder
from synthtrial.outputs.verify import ACCEPTED, Synthetic
from synthtrial.study.params import Params
from synthtrial.study.rehearsal import Rehearsal
from synthtrial.train.arms import Plan, pool_plans, real_plans, synthetic_plans
from synthtrial.train.params import NO_RACE, Race
from synthtrial.train.quick import FOLDS
from synthtrial.train.racing import beaten, heats_of, refit_of
from synthtrial.train.running import trainings_of
from synthtrial.verify.verifier import verifiers_of

STAGE_SECONDS = 8.0
"""DVC's bookkeeping, Python's imports and the tables of one stage."""
IMAGE_SECONDS = 0.004
"""Reading, auditing and cropping one image, or searching for its copies."""
BUSY = 0.85
"""The share of the time that several workers compute. In the rest, some wait for the last job of a step."""
SELECTOR_SECONDS = 1.5
HEAT_MAP_PASSES = 8 * 28
"""For the report's examples of volumes."""
VOXEL_SECONDS = 1e-7
"""Augmenting, hashing and projecting one voxel of a stored volume."""
SCAN_SECONDS = 0.6
"""Reading a compressed scan of 512 × 512 × 100 voxels."""
POOL, SELECTORS, SAVING = AFTER_THE_VERDICT = "The pool", "Selectors", "Saving the model"


def estimate(params: Params, seen: Survey, paces: Paces = pace_of) -> dict[str, float]:
    """Seconds by the clock for each part of a study that has not run yet."""
    hardware.configure(hardware.threads())

    def of_volumes(encoder: Encoder, freeze: float | None) -> Pace:
        pace, handling = paces(encoder, freeze), VOXEL_SECONDS * params.crop.size**3
        return Pace(pace.training * encoder.slabs + handling, pace.answering * encoder.slabs + handling)

    with tempfile.TemporaryDirectory() as scratch:
        timer = Timer(of_volumes if seen.volumes else paces, params.crop.size)
        parts = _parts(Rehearsal(params, seen, Path(scratch)), timer)
    stages = 14 + 3 * len(params.gen.generators)
    return parts | {"Starting stages, statistics and report": STAGE_SECONDS * stages}


def _parts(study: Rehearsal, timer: Timer) -> dict[str, float]:
    params, design, count = study.params, study.design, len(study.seen.manifest)
    images, shipped = study.blank("real", count), design.first(params.train.pool_runs)
    train = params.train.model_copy(update={"synthetic_keep": "accepted"})
    scored = [[Rows.of(images, part) for part in design.scored(run)] for run in design.runs]

    def arms(plans: list[Plan], race: Race = NO_RACE) -> float:
        jobs = trainings_of(design, plans, 0)
        heats = heats_of(jobs, race)
        losers = beaten({cell: -timer.training(jobs[cell][0]) for cell in heats}, race)  # the dearest may win
        seconds = [(job, timer.training(job, *(scored[cell[2]] * (cell in losers)))) for cell, job in heats.items()]
        finals = [(job, cell[2]) for cell, own in jobs.items() if cell not in losers for job in own]
        seconds += [(job, timer.training(job, *scored[run])) for job, run in finals]
        seconds += [(again, timer.training(again)) for job, _ in finals if (again := refit_of(job, race))]
        # Features and predictions are shared out, so only a network's training can keep one core alone busy.
        longest = max((timer.training(job) for job, _ in seconds if not job.model.frozen), default=0)
        return max(_side_by_side([each for _, each in seconds]), longest)

    reading = IMAGE_SECONDS + study.seen.volumes * SCAN_SECONDS * (study.seen.side / 512) ** 2
    parts = {
        "Reading and cropping": count * reading + _segmenter(params, count, timer),
        "Arms of real images": arms(real_plans(design, images, train)),
        POOL: arms(pool_plans(shipped, images, train), train.race),
    }
    known = Rows.of(images, design.roles.query(f"{LABEL} >= 0"))
    first = timer.features(next(iter(train.models.values())), known)
    parts["A first model, and doubtful labels"] = _side_by_side([first, (1 + FOLDS) * HEAD_SECONDS])
    trained, held_out, tested = len(design.part(0, "train")), *map(len, scored[0])
    selecting = min(trained, params.select.max_images * len(design.classes)) + held_out + tested
    for name, options in params.gen.generators.items():
        made = study.candidates(name)
        drawn, wanted = study.blank(f"drawn-{name}", len(made)), made[ACCEPTED].sum() / params.runs
        measuring = (wanted + trained + held_out) * (timer.encoding(params.verify.encoder) + IMAGE_SECONDS)
        runs = [_generator(study, options, wanted * params.gen.draws, timer) + measuring] * params.runs
        for run, (job, real, own) in enumerate(verifiers_of(design, images, made, params.verify, 0)):
            runs[run] += timer.training(job, Rows.of(images, real), Rows.of(drawn, own))
        parts[f"Generator {name}"] = _side_by_side(runs)
        synthetic = Synthetic(name, drawn, made, params.gen.seed_from == "train", trained)
        parts[f"Arms with {name}"] = arms(synthetic_plans(design, images, train, synthetic))
        selecting += round(wanted)
    members = [*train.models.values(), *train.pool.values()]
    if params.select.selectors and len(members) > 1:
        answers = selecting * sum(map(timer.encoding, [*members, params.select.encoder]))
        fits = (1 + len(params.gen.generators)) * len(params.select.labellings) * SELECTOR_SECONDS
        parts[SELECTORS] = _side_by_side([answers + fits] * len(shipped.runs))
    described = np.minimum((trained, held_out), most_described(volumes=study.seen.volumes)).sum() * len(shipped.runs)
    describing = min(int(described), len(set(known.index))) * timer.encoding(members[0])
    heat_maps = study.seen.volumes * HEAT_MAP_PASSES * timer.encoding(members[0])
    return parts | {SAVING: _side_by_side([describing]) + heat_maps}


def _side_by_side(jobs: list[float]) -> float:
    return sum(jobs) / max(1, BUSY * hardware.workers())


def _segmenter(params: Params, images: int, timer: Timer) -> float:
    """Its decoder doubles its encoder's work. It trains as one job, and looks at each image twice."""
    if params.crop.method != "segment":
        return 0
    own = params.crop.segmenter
    pace = timer.paces(Encoder(backbone=own.backbone, size=own.size), 0.0)
    training = own.steps * own.batch * pace.training * (not own.weights)
    return 2 * (training + 2 * images * pace.answering / hardware.workers())


def _generator(study: Rehearsal, options: Options, drawn: float, timer: Timer) -> float:
    """One run's fits and draws. What the user's own code takes is not known."""
    if GENERATORS[options.method].foreign:
        return 0
    classes, shared = len(study.design.parents), GENERATORS[options.method].shared
    probe = options.model_copy(update={"steps": 1, "count": None})
    shape = (study.params.crop.size,) * 3 if study.seen.volumes else (64, 64)
    start, step, image = generator_pace(probe, study.seen.channels, classes if shared else 1, shape)
    fitting = start + step * getattr(options, "steps", 0)
    if isinstance(options, Checkpointed) and options.choose_by != "last":
        fitting += (options.checks + 1) * CHECK_IMAGES * (image + timer.encoding(study.params.gen.encoder))
    return fitting * (1 if shared else classes) + drawn * image


@functools.cache
def generator_pace(
    options: Options, channels: int, classes: int, shape: tuple[int, ...] = (64, 64)
) -> tuple[float, float, float]:
    """Seconds to set one network up, for a step of each of its phases, and to draw one image."""
    with tempfile.TemporaryDirectory() as scratch:
        noise = np.random.default_rng(0).integers(256, size=(16 * classes, *shape, channels), dtype=np.uint8)
        np.save(file := Path(scratch, "noise.npy"), noise)
        seeds, begun = SeedSet(Rows.whole(file), np.arange(len(noise)) % classes), clock()
        generator = build(options, seeds).train()
        phases = list(generator.phases(seeds))
        start, step, begun = clock() - begun, sum(map(seconds_a_step, phases)), clock()
        with torch.no_grad(), hardware.autocast():
            count = sum(len(sample.images) for sample in generator.eval().sample(seeds, 0, CHUNK // 4))
        return start, step, (clock() - begun) / count
