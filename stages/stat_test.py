"""Scores, intervals, tests and verdicts. After `split`, only this stage and `verdict` read test labels."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.outputs.fetch import FetchOutput
from synthtrial.outputs.select import SelectOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.outputs.stats import StatsOutput
from synthtrial.stats import study
from synthtrial.stats.looks import count_look
from synthtrial.stats.params import StatsParams


def main() -> None:
    settings, selected, out = params.read("stats", StatsParams), SelectOutput(), StatsOutput()
    predictions, labels = selected.compact_predictions(), SplitOutput().test_labels.load()
    asked, keyed = selected.comparisons.load(), bool(FetchOutput().audit.load().patients)
    results = study.analyse(predictions, labels, selected.methods.load(), asked, settings, keyed=keyed)
    study.write_results(results, out)
    out.looks.save(count_look(labels, predictions, results["test"].summary.comparisons, settings))


if __name__ == "__main__":
    run_stage(main)
