"""The time to a verdict within 2 points, against two rivals; and that of an experiment, against its study.

All learn from 25 chest X-rays a class, and score the official test set. But:

- The plain script fine-tunes a ResNet-18 for each arm. synthtrial fits heads on frozen features. Both try `morph`.
- Release 0.2.0 runs its own default: a GAN on trial, fine-tuned arms, a pool and selectors.
- Ours is timed until `dvc repro` gives its verdict, with a first model but before the pool and the report.
- The script pays for no imports, and has no audit, verifier, quality figures, report or saved model.
- A rival's interval is Student's over its runs, which leaves out the patients and so is the narrower one.
- A rival makes five runs. Their spread says how many it needs, and each is taken to cost the same.
"""

import functools
import itertools
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from scipy.stats import t
from sklearn.metrics import balanced_accuracy_score

from benchmarks import plain
from benchmarks.measuring import ROOT, Measured, environment, measure, python, total
from benchmarks.real_studies import public
from benchmarks.settings import chest
from benchmarks.training import BACKBONES, fetch, stored
from synthtrial.compute import hardware
from synthtrial.gen.base import SeedSet
from synthtrial.gen.morph import MorphOptions
from synthtrial.nets.params import Recipe
from synthtrial.outputs.stats import VerdictOutput
from synthtrial.study.recipe import DINO, RESNET
from tests.pipeline import stages_of

HALF_WIDTH, PER_CLASS, VALIDATING, RUNS, SIDE = 0.02, 25, 10, 5, 128
CHEST = "kermany-cxr-224.zip"
RECIPE = Recipe(steps=100, batch=16, checks=2)
RELEASE = "0b6b283"
SHORT = ("--minutes", 4, "-S", "train.pool={}")


def verdict(sheet, large):
    _fetch_weights()
    race(sheet, extrapolated(sheet, "plain", measure(script, chest(Path()))), 10)


def release(sheet, large):
    _fetch_weights()
    race(sheet, extrapolated(sheet, "0.2.0", earlier_study()), 5)


def _fetch_weights():
    for name in (DINO, RESNET, *BACKBONES[::3]):
        fetch(name)
    os.environ["HF_HUB_OFFLINE"] = "1"


def race(sheet, rival, target):
    for options in (SHORT, ()):  # the targets are the default's
        found = to_a_verdict(*options)
        headline = found.value
        reach = (headline.ci_high - headline.ci_low) / 2
        said = f"control {headline.control_score:.1%}, ±{100 * reach:.1f}, {headline.verdict}"
        sheet.row(" ".join(map(str, ["init", *options])), found, rival, said)
    sheet.at_most("Half-width", reach, HALF_WIDTH)
    sheet.at_least("The control's lead over the rival's", headline.control_score - rival.value, 0)
    sheet.at_least("Times as soon", rival.seconds / found.seconds, target)


@functools.cache
def to_a_verdict(*options):
    """From `init` to the line in which `dvc repro` gives the verdict. Both rivals meet the same study."""
    study = Path(f"study-{len(options)}")
    planning = python(".", "synthtrial", "init", study, "--data", public(CHEST), "--per-class", PER_CLASS, *options)
    found = total([planning, python(study, "dvc", "repro", "first_look", "verdict")])
    return replace(found, value=VerdictOutput(study).findings.load()[0])


def extrapolated(sheet, name, rival):
    """From each run's scores without and with synthetic images: the time that it needs, and its control's score."""
    controls, arms = rival.value.T
    spread = np.std(arms - controls, ddof=1)
    needed = next(runs for runs in itertools.count(3) if t.ppf(0.98, runs - 1) * spread / runs**0.5 <= HALF_WIDTH)
    sheet.row(f"{name}, {RUNS} runs", rival, quality=f"control {controls.mean():.1%}, spread {100 * spread:.1f}")
    rival = Measured(rival.seconds * needed / RUNS, rival.cpu * needed / RUNS, rival.gigabytes, controls.mean())
    sheet.row(f"{name}, for the {needed} runs that it needs", rival)
    return rival


def earlier_study():
    """The release's default study, as far as the verdict, in this environment."""
    (code := Path("release").resolve()).mkdir()
    subprocess.run(
        ["tar", "x"], input=subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT), cwd=code, check=True
    )
    changes = (f"--set=split.train_cap={PER_CLASS}", f"--set=split.validation_cap={VALIDATING}", f"--set=runs={RUNS}")
    study = code.with_name("its-study")
    found = [python(code / "src", "synthtrial", "init", study, "--data", public(CHEST), *changes)]
    found.append(python(study, "dvc", "repro", "stat_test"))
    scores = pd.read_parquet(study / "data/stats/runs.parquet").pivot_table("score", "run", "method")
    return replace(total(found), value=scores[["real+aug", "real+projected+aug"]].to_numpy())


def script(table):
    """Each run's balanced accuracy without and with synthetic images."""

    def read(part):
        images = [Image.open(path).convert("RGB").resize((SIDE, SIDE)) for path in part["path"]]
        return np.stack(images), (part["label"] == "PNEUMONIA").to_numpy(int)

    (test, truth), patients, scores = read(table[table["sealed"]]), table[~table["sealed"]], []
    for run in range(RUNS):
        drawn = patients.sample(frac=1, random_state=run).drop_duplicates("patient").groupby("label")
        train, val = read(drawn.head(PER_CLASS)), read(drawn.tail(VALIDATING))
        seeds = SeedSet(stored(f"seeds{run}", train[0]), train[1])
        morph = plain.fit_generator(MorphOptions(method="morph"), seeds)
        made = [hardware.to_images(part.images) for label in (0, 1) for part in morph.sample(seeds, label, PER_CLASS)]
        for part in (train, (np.concatenate([train[0], *made]), np.r_[train[1], np.repeat([0, 1], PER_CLASS)])):
            torch.manual_seed(run)
            answers = plain.predict(plain.fit_classifier(RESNET, RECIPE, part, val), test)
            scores.append(balanced_accuracy_score(truth, answers.argmax(1)))
    return np.reshape(scores, (RUNS, 2))


def experiment(sheet, large):
    """The phantom's study, an experiment on it, and the imports of the stages that the experiment runs."""
    python(".", "synthtrial", "init", study := Path("phantom"))
    sheet.row("dvc repro", first := python(study, "dvc", "repro"))
    subprocess.run("git add -A && git commit -qm First", shell=True, cwd=study, env=environment(), check=True)
    second = python(study, "dvc", "exp", "run", "-S", "gen.seed_size=50")
    sheet.row("dvc exp run -S gen.seed_size=50", second, first)
    log = Path("log").read_text()
    again = [stage for stage in stages_of(study) if f"Running stage '{stage.name}'" in log]
    sheet.row(f"starting its {len(again)} stages", starts := total(python(study, s.module, "--help") for s in again))
    sheet.at_most("The experiment's share of the first run's time", second.seconds / first.seconds, 0.5)
    sheet.at_most("Seconds to start its stages", starts.seconds, 20)
