"""Adding runs to a study until its verdict is decided, or more runs cannot help."""

import os
import subprocess
import sys

from synthtrial.core import params as files
from synthtrial.core.errors import UserError
from synthtrial.core.terminal import console
from synthtrial.outputs.split import SplitOutput
from synthtrial.outputs.stats import StatsOutput
from synthtrial.study.params import Params
from synthtrial.study.writing import editor


def extend(most_runs: int) -> str:
    """Returns why it stopped. After an interruption, it first finishes the runs that were begun."""
    if files.validate(files.load(), Params).stats.extensions is None:
        raise UserError(
            "This study spends its whole error rate on one look, so adding runs after it would give too many false "
            "verdicts. Set stats.extensions to 0 before a study's first run; `synthtrial init --data` does."
        )
    while True:
        if subprocess.run(
            [sys.executable, "-m", "dvc", "repro"], env=os.environ | {"DVC_NO_ANALYTICS": "1"}
        ).returncode:
            raise UserError("`dvc repro` stopped. Mend what it names above, and run this again: finished work is kept.")
        params, headline = files.validate(files.load(), Params), StatsOutput().summary.load().headline
        if not headline or headline.verdict != "inconclusive":
            return f"More runs are not needed: with {params.runs}, the verdict is {headline and headline.verdict}."
        if not headline.runs_can_help:
            return f"More runs cannot help: after {params.runs}, only more test patients would settle it."
        if 2 * params.runs > most_runs:
            return f"The verdict is inconclusive after {params.runs} runs. Raise --most-runs to go on."
        console.print(f"\nGoing on from {params.runs} runs to {2 * params.runs}.", style="bold")
        double_runs(params, SplitOutput().summary.load().scheme)


def double_runs(params: Params, scheme: str) -> None:
    yaml = editor()
    tree = yaml.load(files.PARAMS)
    if scheme == "folds" and params.split.folds == "auto" and params.runs in (3, 4):
        tree["split"]["folds"] = params.runs  # auto would choose other folds, and the finished runs would be lost
    tree["runs"] = 2 * params.runs
    tree["stats"]["extensions"] += 1
    yaml.dump(tree, files.PARAMS)
