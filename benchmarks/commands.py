"""Every command, imports included. The small size has a study of tiny networks, and the large one the phantom's."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import typer

from benchmarks.measuring import measure, python
from synthtrial.cli.app import app
from synthtrial.outputs.stats import StatsOutput
from tests.pipeline import run
from tests.tiny import SCARCE, make_study, write_stripes


def commands(sheet, large):
    study, count = Path("study"), 1000 if large else 50
    sheet.row("init", python(".", "synthtrial", "init", study)) if (dvc := find_spec("dvc")) else study.mkdir()
    if not (large and dvc):
        make_study(study, {"data": {"phantom_patients": 30}})
    measure(run, study)
    cells = pd.MultiIndex.from_product([list("abc"), range(5), range(10 * count)], names=["method", "run", "image"])
    table = cells.to_frame().eval("group = image // 2").eval("label = image % 2")
    wrong = np.random.default_rng(0).random(len(table)) < 0.2
    table.assign(prediction=(table["label"] + wrong) % 2).to_csv("predictions.csv", index=False)
    calls = {
        "--help": [],
        "export images": ["../made", "--count", count],
        "export onnx": ["models/best", "../model.onnx"],
        "check": ["../made", "--dump", "../seen"],
        "quality": ["../seen", "../made"],
        "predict": ["models/best", "../made", "--out", "../answers.csv"],
        "compare": ["../predictions.csv", "--control", "a"],
        "leaderboard": [],
        "readers": ["../readers", "--count", 4],
        "estimate": [],
        "upgrade": [],
        "sweep": ["stats.alpha=0.05,0.01"],
    }
    for name, arguments in calls.items():
        if {"upgrade": dvc, "sweep": dvc and large}.get(name, True):  # a sweep is whole studies, through DVC
            sheet.row(name, python(study, "synthtrial", *name.split(), *arguments))
    if dvc:
        _extend(sheet, large)
    missing = sorted(set(_names(typer.main.get_command(app))) - {"init", "extend", *calls})
    sheet.at_most(f"Commands without a benchmark {missing}", len(missing), 0)


def _extend(sheet, large):
    """One doubling, beside the study's first run. Its margin is too narrow for the placebo's verdict to be decided."""
    python(".", "synthtrial", "init", study := Path("open"))
    source = write_stripes(Path(mkdtemp(dir=".")).resolve(), 2000 if large else 160)
    make_study(study, SCARCE, {"data": {"source": str(source)}, "runs": (runs := 20 if large else 6)})
    sheet.row(f"dvc repro, {runs} runs", first := python(study, "dvc", "repro"))
    sheet.row(f"extend, to {2 * runs}", python(study, "synthtrial", "extend", "--most-runs", 2 * runs), first)
    sheet.at_least("Runs after extend", StatsOutput(study).summary.load().runs, 2 * runs)


def _names(group):
    for name, command in group.commands.items():
        yield from (f"{name} {inner}" for inner in _names(command)) if hasattr(command, "commands") else [name]
