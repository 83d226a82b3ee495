"""How often verdicts are wrong when runs are doubled until one is decided: `python -m benchmarks.going_on`."""

from dataclasses import replace

import numpy as np
import typer

from benchmarks.simulation.designs import Setting, draw_cohort
from benchmarks.simulation.models import MODELS
from synthtrial.core.seeds import seed_for
from synthtrial.stats.layout import Answers, Layout
from synthtrial.stats.metrics import Scorer
from synthtrial.stats.params import StatsParams
from synthtrial.stats.planning import runs_can_help
from synthtrial.stats.variance import difference
from synthtrial.stats.verdict import decide

LOOKS = 4
SETTINGS = [
    *(Setting(model, size, 10, images=1.5) for model in ("steady", "unsteady") for size in (100, 400)),
    Setting("unsteady", 400, 5, images=1.5),
    *(Setting(model, 150, 10, 5, images=1.5) for model in MODELS),
    *(Setting(model, 300, 10, images=1.5, drawn=25) for model in MODELS),
]


def go_on(layout: Layout, method: Answers, control: Answers, runs: int, margin: float) -> tuple[str, int]:
    """The last verdict, and the looks that `synthtrial extend` would take."""
    for look in range(LOOKS):
        rows = np.flatnonzero(layout.run < runs * 2**look)
        part, (now, later) = layout.take(rows), (StatsParams(extensions=look + step) for step in (0, 1))
        found = difference(part, *(Scorer(part, each.take(rows)).score(now.metric) for each in (method, control)))
        [decision] = decide([found], alpha=now.alpha, margin=margin, share=now.share_of_alpha)
        can_help = runs_can_help(found, alpha=later.alpha * later.share_of_alpha, margin=margin)
        if decision.verdict != "inconclusive" or not can_help:
            break
    return decision.verdict, look + 1


def rates(setting: Setting, studies: int, seed: int) -> tuple[float, float, float]:
    """False `helps` or `harms` with no effect, a gain ruled out although it equals the margin, and the mean looks."""
    rng, longest = (
        np.random.default_rng(seed_for(seed, setting)),
        replace(setting, runs=setting.runs * 2 ** (LOOKS - 1)),
    )

    def study():
        cohort = draw_cohort(longest, rng)
        return cohort.layout, MODELS[setting.model](longest, cohort, rng)

    gain = float(np.mean([study()[1].gain for _ in range(studies // 4)]))
    found = []
    for layout, arms in (study() for _ in range(studies)):
        null, looks = go_on(layout, arms.same, arms.control, setting.runs, StatsParams().margin)
        at_margin, _ = go_on(layout, arms.better, arms.control, setting.runs, gain)
        found.append((null in ("helps", "harms"), at_margin in ("no_gain", "no_difference", "harms"), looks))
    return tuple(np.mean(found, axis=0))


def main(studies: int = 1000, seed: int = 2027) -> None:
    worst = 0.0
    print("| Design | Model | Patients | First runs | False helps or harms, % | False no_gain, % | Looks |")
    for one in SETTINGS:
        false, missed, looks = rates(one, studies, seed)
        worst = max(worst, false, missed)
        said = f"{100 * false:.1f} | {100 * missed:.1f} | {looks:.1f}"
        print(f"| {one.design} | {one.model} | {one.patients} | {one.runs} | {said} |", flush=True)
    if worst > 0.05:
        raise SystemExit(f"MISSED: {worst:.1%} is over 5%.")


if __name__ == "__main__":
    typer.run(main)
