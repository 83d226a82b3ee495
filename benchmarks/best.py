"""The default study's model beside its rivals, on test images that were set aside.

SYNTHTRIAL_DATA=FOLDER python -m benchmarks.best OUT skin nucleus [--minutes 20] [--autogluon ITS/bin/python]

Each setting is a study in OUT, which is kept, and is not run a second time. AutoGluon gets 20 minutes on the images of
the study's first run. Its time leaves out imports and testing; the study's includes those, `init` and the verdict.
"""

import argparse
import contextlib
import subprocess
from pathlib import Path

import pandas as pd

from benchmarks import settings
from benchmarks.floor import floor
from benchmarks.measuring import ROOT, measure, python, total
from benchmarks.real_studies import public
from synthtrial.nets.hub import DAY
from synthtrial.outputs.fetch import FetchOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.outputs.stats import StatsOutput
from synthtrial.study.budget import MINUTES

SETTINGS = {
    "skin": (settings.skin, "label", ()),
    "skin40": (settings.skin, "label", ("--per-class", 40)),
    "nucleus": (settings.blood, "nucleus_shape", ()),
    "chest": (settings.chest, "label", ()),
    "kather": (None, "label", ()),
}
"""The table of images, its column of classes, and options for `init`. Kather is read as it comes, by slide."""


def source_of(setting):
    read, column, _ = SETTINGS[setting]
    if not read:
        return public("kather2016-crc.zip")
    table = read(Path("images").resolve())
    table = table.assign(label=table[column], split=table["sealed"].map({True: "test", False: "train"}))
    table[["path", "label", "patient", "split"]].to_csv(file := Path(f"{setting}.csv").resolve(), index=False)
    return file


def ours(setting, study, minutes):
    if not (timed := study / "seconds").exists():
        planning = ("init", study, "--data", source_of(setting), "--minutes", minutes, *SETTINGS[setting][2])
        found = total([python(".", "synthtrial", *planning), python(study, "dvc", "repro")])
        timed.write_text(str(found.seconds))
    stats = StatsOutput(study)
    summary, runs = stats.summary.load(), stats.tables["runs"].load().query("method == 'best'")
    with contextlib.chdir(study):
        best, plain = summary.best["balanced_accuracy"], measure(floor, len(runs)).value
    print(
        f"{study}, in {float(timed.read_text()) / 60:.1f} minutes. {summary.headline.sentence}\nThe best system has "
        f"{best:.1%} where the floor has {plain:.1%}: {(best - plain) / (1 - plain):.0%} less error."
    )


def autogluon(setting, study, interpreter):
    images = FetchOutput(study).manifest.load().merge(SplitOutput(study).roles.load().query("run == 0"), on="image")
    roles = images.set_index(images["origin"].map(lambda origin: Path(origin).name))["role"]
    table = pd.read_csv(f"{setting}.csv")
    table.assign(role=table["path"].map(lambda path: Path(path).name).map(roles)).to_csv("roles.csv", index=False)
    command = ["env", f"HF_HUB_ETAG_TIMEOUT={DAY}", interpreter, "-I", ROOT / "benchmarks/automl.py", "roles.csv"]
    seconds, score = map(float, subprocess.check_output([*command, str(MINUTES)]).split()[-2:])
    print(f"AutoGluon has {score:.1%}, after {seconds / 60:.1f} minutes.")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.best", description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("settings", nargs="+", choices=SETTINGS)
    parser.add_argument("--minutes", type=float, default=MINUTES)
    parser.add_argument("--autogluon", type=lambda name: Path(name).absolute(), help="a Python that has it")
    options = parser.parse_args()
    if options.autogluon and "kather" in options.settings:
        parser.error("AutoGluon needs a test set, and Kather has folds")
    options.out.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(options.out):
        for setting in options.settings:
            ours(setting, study := Path(f"{setting}-{options.minutes:g}"), options.minutes)
            if options.autogluon:
                autogluon(setting, study, options.autogluon)


if __name__ == "__main__":
    main()
