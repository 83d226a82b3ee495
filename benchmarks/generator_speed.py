"""Fitting generators on drawn optic discs, with synthtrial and with their own networks in a plain PyTorch loop."""

import operator
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.stats import gmean

from benchmarks import plain
from benchmarks.measuring import measure
from benchmarks.training import JOBS, SEEDS, SHARES, discs, fetch, speed_targets, stored, times_as_soon
from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.fidelity.distances import kid
from synthtrial.gen import checkpoints, fitting
from synthtrial.gen.base import SeedSet
from synthtrial.gen.registry import GENERATORS
from synthtrial.nets.inference import apply, load_encoder
from synthtrial.nets.params import Encoder

DRAWN = 64
SMALL = 8
"""What the small size divides a generator's steps by."""


class Task:
    """Drawn discs, and both sides' ways to fit `JOBS` generators to them. Their values are the KID reached."""

    def __init__(self, seed=0):
        (images, labels), self.unseen = discs(100, 64, 11 + 2 * seed), discs(DRAWN // 2, 64, 12 + 2 * seed)[0]
        self.seeds, self.seed = SeedSet(stored("seeds", images), 0 * labels), seed
        fetch(Encoder().backbone)

    def ours(self, options):
        arguments = (options, self.seeds, Encoder(), None)
        jobs = [Job("fit", fitting.fit_generator, arguments, JOBS * self.seed + n) for n in range(JOBS)]
        return self._scored(options, lambda: [out / "weights.safetensors" for out in run_jobs("Fitting", jobs)])

    def theirs(self, options):
        def fit():
            torch.manual_seed(self.seed)
            for file in (files := [Path(f"plain-{n}.safetensors") for n in range(JOBS)]):
                checkpoints.save(plain.fit_generator(options, self.seeds), file)
            return files

        return self._scored(options, fit)

    def _scored(self, options, fit):
        shutil.rmtree(".dvc", ignore_errors=True)
        fitted = measure(fit)
        return replace(fitted, value=measure(self._distance, options, fitted.value).value)

    def _distance(self, options, files):
        jobs = [Job("draw", fitting.draw, (options, file, self.seeds, [DRAWN]), n) for n, file in enumerate(files)]
        drawn, encoder = [np.load(out / "images.npy") for out in run_jobs("Drawing", jobs)], load_encoder(Encoder(), 64)
        return np.mean([kid(apply(encoder, self.unseen), apply(encoder, images)) for images in drawn])


def defaults(method, share):
    options = GENERATORS[method].options_type(method=method)
    return options.model_copy(update={"steps": round(share * options.steps)})


def generators(sheet, large):
    """The same work: every generator that trains on a CPU, for the same steps."""
    task, ratios, worsening = Task(), [], []
    for method, kind in GENERATORS.items():
        if "steps" in kind.options_type.model_fields and method != "pretrained":
            options = defaults(method, 1 if large else 1 / SMALL)
            rival, found = task.theirs(options), task.ours(options)
            for way, own in {"plain": rival, "synthtrial": found}.items():
                sheet.row(f"{method}, {way}", own, rival, f"KID {own.value:.3f}")
            ratios.append(rival.seconds / found.seconds)
            worsening.append(found.value / rival.value)
    speed_targets(sheet, ratios)
    sheet.at_most("KID over the plain version's, geometric mean", gmean(worsening), 1.15)


def realism(sheet, large):
    """The time to the plain loop's final KID with `projected`, the one GAN that learns within the small size's steps.

    Our side has the same networks, or `morph`, which trains none.
    """
    whole, same, morphed = 1 if large else 1 / SMALL, [], []
    for seed in range(SEEDS):
        rival = (task := Task(seed)).theirs(defaults("projected", whole))
        sizes = (defaults("projected", whole * share) for share in SHARES)
        tries = ((f"{options.steps} steps", task.ours(options)) for options in sizes)
        same.append(times_as_soon(sheet, f"seed {seed}", rival, tries, "KID", operator.le))
        tries = [("morph", task.ours(GENERATORS["morph"].options_type(method="morph")))]
        morphed.append(times_as_soon(sheet, f"seed {seed}", rival, tries, "KID", operator.le))
    sheet.at_least("Times as soon with the same networks, geometric mean", gmean(same), 3)
    sheet.at_least("Times as soon with morph, geometric mean", gmean(morphed), 3)
