"""A default study of real images, and its model, through the command line, DVC and Python.

The small size is BreastMNIST's 780 images in 3 minutes, and the large one Kather's 5,000 in the default 20.
"""

import math
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from benchmarks.measuring import Measured, environment, measure, python
from benchmarks.real_studies import public
from synthtrial import api
from synthtrial.outputs.ship import MODEL
from synthtrial.outputs.stats import StatsOutput

ASKED = 100


def interfaces(sheet, large):
    data, minutes = (public("kather2016-crc.zip"), 20) if large else (public("breastmnist.npz"), 3)
    study, seen = Path("study"), Path("seen").resolve()
    sheet.row("check", python(".", "synthtrial", "check", data, "--dump", seen))
    sheet.row("init", planning := python(".", "synthtrial", "init", study, "--data", data, "--minutes", minutes))
    lines = timed_repro(study)
    starts = {found[1]: at for at, line in lines if (found := re.search(r"Running stage '(.+)'", line))}
    for (stage, start), end in zip(starts.items(), [*[*starts.values()][1:], lines[-1][0]], strict=True):
        sheet.row(f"dvc: {stage}", Measured(end - start, math.nan, math.nan), quality=f"ends at {end:.0f} s")
    first = next(at for at, line in lines if "A first model is ready" in line)
    sheet.at_most("Seconds from init to a first model", planning.seconds + first, 120)
    sheet.at_most("The study's share of its time", lines[-1][0] / 60 / minutes, 1.1)
    sheet.row("dvc repro, with nothing to do", python(study, "dvc", "repro"))

    files = sorted(seen.rglob("*.png"))
    files = files[:: max(1, len(files) // ASKED)][:ASKED]
    sheet.row("leaderboard", python(study, "synthtrial", "leaderboard"))
    for asked in (files[:1], files):
        arguments = ("predict", MODEL, *asked, "--out", "../answers.csv")
        sheet.row(f"predict, {len(asked)} files", python(study, "synthtrial", *arguments))
        sheet.row(f"Model.predict, {len(asked)} files", measure(_predict, study / MODEL, asked))
    sheet.row(f"fit_generator and sample, {len(files)} files", measure(_morph, files))
    table = pd.read_csv(study / "report/tables/predictions.csv")
    sheet.row(f"api.compare, {len(table):,} rows", measure(_compare, study, table))


def timed_repro(study):
    """The lines that `dvc repro` prints, each after its time in seconds."""
    command, begun = [sys.executable, "-m", "dvc", "repro"], time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=study, env=environment(), **pipes) as dvc:
        lines = [(time.perf_counter() - begun, line) for line in dvc.stdout]
    if dvc.returncode:
        raise RuntimeError("".join(line for _, line in lines))
    return lines


def _predict(model, files):
    api.Model(model).predict(files)


def _morph(files):
    api.fit_generator(files, method="morph").sample(len(files))


def _compare(study, table):
    headline = StatsOutput(study).summary.load().headline
    own = table[table["method"].isin([headline.method, headline.control])]
    api.compare(own.rename(columns={"file": "image"}), control=headline.control)
