"""Scores, intervals, tests and verdicts. After `split`, the only stage that reads test labels."""

from pathlib import Path

import pandas as pd

from synthtrial.core import params
from synthtrial.core.cache import cache_dir
from synthtrial.core.files import read_json, write_json
from synthtrial.core.stage import run_stage
from synthtrial.stats import study
from synthtrial.stats.comparisons import Comparison
from synthtrial.stats.looks import count_look
from synthtrial.stats.params import StatsParams


def main() -> None:
    stats = params.read("stats", StatsParams)
    predictions = study.read_predictions(Path("data/select/predictions.parquet"))
    comparisons = [Comparison(**each) for each in read_json(Path("data/select/comparisons.json"))]
    labels = pd.read_parquet("data/split/test_labels.parquet")
    results = study.analyse(predictions, labels, comparisons, stats)
    study.write_results(results, Path("data/stats"))
    write_json(Path("data/stats/looks.json"), {"experiments": count_look(labels, predictions, cache_dir() / "scored")})
    study.write_metrics(results["test"], Path("metrics"))


if __name__ == "__main__":
    run_stage(main)
