"""The map of gains: generators against the augmented control, in the default design, with the placebo beside them.

SYNTHTRIAL_DATA=FOLDER python -m benchmarks.gains OUT [--develop] [--settings skin blood] [--generators swap placebo]

Each setting is a study in OUT, and each generator gets its verdict as if it were that study's only one.
OUT/map.csv collects them. `--develop` scores other images than the map does, and is for choosing among generators.
"""

import argparse
import os
from pathlib import Path

import pandas as pd

from benchmarks.settings import PER_CLASS, table_of
from synthtrial.data.survey import survey
from synthtrial.outputs.stats import StatsOutput
from synthtrial.outputs.verify import VerifyOutput
from synthtrial.study import presets
from synthtrial.study.recipe import Size, recipe
from synthtrial.study.writing import write_params
from tests.pipeline import run

SHOWN = ["control_score", "score", "delta", "ci_low", "ci_high", "level", "verdict"]
OPTIONS = {"projected": {"steps": 200, "batch": 16, "choose_by": "last"}}


def cells(setting, options):
    """A row a generator."""
    (folder := options.out.resolve() / setting).mkdir(parents=True, exist_ok=True)
    labels = options.out.resolve() / f"{setting}.csv"
    table_of(setting, options.out.resolve() / "images", final=not options.develop).to_csv(labels, index=False)
    seen = survey(str(labels))
    usual = recipe(seen, Size(options.runs, options.side, views=3), PER_CLASS[setting])
    usual["split"]["train_share"] = 0.5 if setting == "tail" else 1.0  # so that its runs differ
    for position, name in enumerate(options.generators):
        generators = dict.fromkeys(usual["gen"]["generators"], "drop") | {
            name: {"method": name} | OPTIONS.get(name, {})
        }
        changes = {"seed": options.seed, "gen": {"generators": generators}, "train": {"real_arms": []}}
        (folder / "params.yaml").unlink(missing_ok=True)
        write_params(presets.choose({"params": usual}, seen, changes), folder / "params.yaml")
        if not position:
            for stages in (("check_params", "decompose"), ("train_real",) * 2, ("train_pool",) * 2):
                run(folder, *stages)
        start = sum(os.times()[:4])
        run(folder, "generate", "generate")
        seconds = (sum(os.times()[:4]) - start) / options.runs
        run(folder, "verify", "stat_test", skip=["train_real", "verdict", "train_pool"])
        found = StatsOutput(folder).summary.load().comparisons[0].flat()
        quality = VerifyOutput(name, folder).quality.load()[["recall", "coverage", "copy_rate"]].mean()
        yield (
            {"setting": setting, "generator": name, "cpu_seconds": seconds}
            | {key: found[key] for key in SHOWN}
            | dict(quality)
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--develop", action="store_true")
    parser.add_argument("--settings", nargs="+", choices=PER_CLASS, default=[*PER_CLASS])
    parser.add_argument("--generators", nargs="+", default=["morph", "swap", "placebo"])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--side", type=int, default=112)
    parser.add_argument("--seed", type=int, default=1)
    options, rows = parser.parse_args(), []
    for row in (row for setting in options.settings for row in cells(setting, options)):
        rows.append(row)
        pd.DataFrame(rows).to_csv(options.out / "map.csv", index=False)
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
