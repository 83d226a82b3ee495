"""A default study of real images, and its model, through the command line, DVC and Python.

The small size is BreastMNIST's 780 images in 3 minutes, and the large one Kather's 5,000 in the default 20.
"""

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
    clock, ended = planning.seconds, {}
    for stage, seconds in stage_by_stage(study).items():
        ended[stage] = clock = clock + seconds
        sheet.row(f"dvc: {stage}", Measured(seconds, float("nan"), float("nan")), quality=f"ends at {clock:.0f} s")
    sheet.at_most("Seconds to a first model", ended["first_look"], 120)
    sheet.at_most("The study's share of its time", (clock - planning.seconds) / 60 / minutes, 1.1)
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


def stage_by_stage(study):
    """Seconds from each stage's start in `dvc repro` to the next one's. DVC's own start counts for the first."""
    command, starts, begun = [sys.executable, "-m", "dvc", "repro"], {}, time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=study, env=environment(), **pipes) as dvc, Path("dvc.log").open("w") as log:
        for line in dvc.stdout:
            print(f"{time.perf_counter() - begun:.0f} {line}", end="", file=log, flush=True)
            if found := re.search(r"Running stage '(.+)'", line):
                starts[found[1]] = time.perf_counter() if starts else begun
    if dvc.returncode:
        raise RuntimeError(Path("dvc.log").read_text())
    ends = [*[*starts.values()][1:], time.perf_counter()]
    return {stage: end - start for (stage, start), end in zip(starts.items(), ends, strict=True)}


def _predict(model, files):
    api.Model(model).predict(files)


def _morph(files):
    api.fit_generator(files, method="morph").sample(len(files))


def _compare(study, table):
    headline = StatsOutput(study).summary.load().headline
    own = table[table["method"].isin([headline.method, headline.control])]
    api.compare(own.rename(columns={"file": "image"}), control=headline.control)
