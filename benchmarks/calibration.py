"""How often verdicts are wrong in simulated studies: `python -m benchmarks.calibration`.

Prints one Markdown row a setting, with the papers' t-test over runs in brackets, and then each target with the settings
that miss it.
"""

import numpy as np
import typer
from scipy.stats import binom

from benchmarks.simulation.designs import Setting
from benchmarks.simulation.measure import ALPHA, Rates, measure
from benchmarks.simulation.models import MODELS

SIZES = (30, 100, 500)
DRAWN = ("steady", "unsteady")
SETTINGS = [
    *(Setting(model, size, runs) for model in DRAWN for runs in (3, 5, 10) for size in SIZES),
    *(Setting(model, size, folds, folds) for model in MODELS for folds in (3, 5, 10) for size in SIZES),
    *(Setting(model, size, 10, 5) for model in MODELS for size in (30, 100)),
    *(Setting(model, 30, 25, 5) for model in ("steady", "refit weak")),
    *(Setting(model, 100, 3, 5) for model in MODELS),
    *(Setting("unsteady", size, 5, folds, "auc") for folds in (0, 5) for size in (30, 100)),
    *(Setting("refit features", size, 5, 5, "auc") for size in (30, 100)),
    *(Setting("unsteady", 100, 5, folds, "accuracy") for folds in (0, 5)),
    *(Setting("unsteady", 100, 5, folds, shares=(0.6, 0.3, 0.1)) for folds in (0, 5)),
    *(Setting("steady", 100, 5, folds, shares=(0.9, 0.1), images=1) for folds in (0, 5)),
    *(Setting("steady", size, 5, folds, alike=0.95) for folds in (0, 5) for size in (30, 100)),
    *(Setting("unsteady", 10, folds, folds, images=100, sites=True) for folds in (5, 10)),
    # So many independent images that nearly all of the variance is the runs'.
    *(Setting("unsteady", 500, runs, shares=(0.6, 0.4), images=8, alike=0) for runs in (3, 5, 10)),
]


def describe(setting: Setting) -> str:
    usual = Setting(setting.model, setting.patients, setting.runs, setting.folds)
    changed = {name: value for name, value in vars(setting).items() if value != getattr(usual, name)}
    notes = "".join(f", {name} {value}" for name, value in changed.items())
    return f"{setting.design} | {setting.model}{notes} | {setting.patients} | {setting.runs}"


def report_targets(results: dict[Setting, Rates], studies: int) -> None:
    error = binom.ppf(0.975, studies, ALPHA) / studies
    wide = {setting: rates.width for setting, rates in results.items() if setting.runs >= 5}
    targets = {
        f"false verdicts at most 5% ({error:.1%} within the simulation's error)": (
            {setting: rates.false for setting, rates in results.items()},
            lambda value: value <= error,
        ),
        "coverage at least 93%": (
            {setting: rates.coverage for setting, rates in results.items()},
            lambda value: value >= 0.93,
        ),
        "width at most 1.5, from five runs up": (wide, lambda value: value <= 1.5),
    }
    for name, (values, met) in targets.items():
        low, middle, high = np.quantile(list(values.values()), [0, 0.5, 1])
        print(f"\n{name}: {low:.3f} to {high:.3f}, median {middle:.3f}, in {len(values)} settings")
        for setting, value in values.items():
            if not met(value):
                print(f"  MISSED {value:.3f}: {describe(setting)}")


def main(studies: int = 2000, seed: int = 2027) -> None:
    print("| Design | Model | Patients | Runs | False verdicts, % | Coverage, % | Width | True effect | Power, % |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    results = {}
    for setting in SETTINGS:
        effect, ours, papers = measure(setting, studies=studies, seed=seed)
        results[setting] = ours
        print(
            f"| {describe(setting)} | {100 * ours.false:.1f} ({100 * papers.false:.1f}) "
            f"| {100 * ours.coverage:.1f} ({100 * papers.coverage:.1f}) | {ours.width:.2f} ({papers.width:.2f}) "
            f"| {100 * effect:.1f} | {100 * ours.power:.0f} ({100 * papers.power:.0f}) |",
            flush=True,
        )
    report_targets(results, studies)


if __name__ == "__main__":
    typer.run(main)
