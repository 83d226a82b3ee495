"""Say whether the synthetic images helped, before the pool is trained. No stage reads what it finds."""

from synthtrial.core import params
from synthtrial.core.stage import run_stage
from synthtrial.core.terminal import console
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.fetch import FetchOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.outputs.stats import VerdictOutput
from synthtrial.outputs.train import TrainOutput
from synthtrial.select.arms import comparisons_of_arms, in_run, load_arms, predictions_of
from synthtrial.stats.looks import note_verdicts
from synthtrial.stats.params import StatsParams
from synthtrial.stats.study import verdicts


def main() -> None:
    settings, split, out = params.read("stats", StatsParams), SplitOutput(), VerdictOutput()
    if settings.judges_selectors:
        out.findings.save([])
        console.print("Selectors are on trial, so the verdict waits for them.")
        return
    design, labels, keyed = split.design(), split.test_labels.load(), bool(FetchOutput().audit.load().patients)
    arms = load_arms(design, TrainOutput.on_trial(params.read("gen.generators", dict)), CropOutput().images)
    asked = list(comparisons_of_arms([arm for arm, _ in in_run(arms, 0)]))
    findings = verdicts(predictions_of(design, arms), labels, asked, settings, keyed=keyed)
    out.findings.save(findings)
    if findings:
        note_verdicts(labels, findings, settings)
        console.print(*(each.sentence for each in findings), sep="\n\n", style="bold")
        console.print("The model and the report come next. Read the report's cautions before you quote this.")


if __name__ == "__main__":
    run_stage(main)
