"""What a sweep's points say when taken together, as files and as sentences for the terminal."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.columns import RUN
from synthtrial.core.files import write_csv
from synthtrial.outputs.methods import METHOD, OF_GENERATORS, Comparison, Methods
from synthtrial.outputs.select import SCORE, SelectOutput
from synthtrial.outputs.stats import CI_HIGH, CI_LOW, CONTROL_SCORE, DELTA, VERDICT
from synthtrial.stats.comparisons import methods_in
from synthtrial.stats.trial import Trial
from synthtrial.sweep import choosing, planning
from synthtrial.sweep.curves import MAIN_KINDS, SHOWN
from synthtrial.sweep.results import Result, joined, methods_of
from synthtrial.sweep.together import together
from synthtrial.wording import words

SIZES = {"split.train_cap", "split.train_share"}


def conclude(results: list[Result], out: Path) -> Iterator[str]:
    asked = [result.record(SelectOutput().comparisons) for result in results]
    pairs = [{(each.method, each.control): each for each in own if each.kind in MAIN_KINDS} for own in asked]
    comparisons = [
        _most_synthetic([own[pair] for own in pairs]) for pair in pairs[0] if all(pair in own for own in pairs)
    ]
    if len(results) < 2 or not comparisons:
        return
    runs = results[0].table(SelectOutput().predictions).groupby(METHOD)[RUN].nunique()
    throughout = [each for each in comparisons if runs[each.method] == runs[each.control] == runs.max()]
    if throughout and throughout != comparisons:
        yield "Selectors are trained in fewer runs (train.pool_runs), so a best point is chosen for the arms only."
        comparisons = throughout
    if not (trial := together(results, methods_in(comparisons))):
        yield "The points test different images, so no best point is chosen."
        return
    yield from _choice(results, trial, comparisons, out)
    arms = [each for each in comparisons if each.kind in OF_GENERATORS]
    sizes = np.array([(own[0].images or {})["real"] for own in asked])
    if results[0].point.keys() <= SIZES and arms and len(set(sizes)) > 1:
        control = arms[0].control
        names = [each.method for each in arms if each.control == control]
        table = planning.plan(planning.Curve(trial.in_units(), sizes), control, names)
        write_csv(out / "planning.csv", table)
        yield from _plan(table, int(sizes.max()), methods_of(results))


def _most_synthetic(at_points: list[Comparison]) -> Comparison:
    """So that a comparison counts as not tested only if no point has a synthetic image."""
    return max(at_points, key=lambda each: (each.images or {}).get("synthetic", 0))


def _choice(results: list[Result], trial: Trial, comparisons: list[Comparison], out: Path) -> Iterator[str]:
    held_out = [result.table(SelectOutput().held_out) for result in results]
    if (chosen := choosing.best_points(held_out, methods_in(comparisons), trial.run_names)) is None:
        yield "No validation image is held out at every point, so no best point is chosen. See split.reserve."
        return
    by_point = [chosen[chosen["point"] == point].drop(columns="point") for point in range(len(results))]
    write_csv(out / "chosen.csv", joined(results, by_point).sort_values([METHOD, RUN]))
    table = choosing.score_choice(trial, chosen, comparisons)
    write_csv(out / "chosen-comparisons.csv", table[[SCORE, CONTROL_SCORE, *SHOWN]])
    yield "With the point that each run chose on its validation images:"
    methods = methods_of(results)
    for row in table.fillna({VERDICT: "exploratory"}).to_dict("records"):
        change = words.difference(row[DELTA], row[CI_LOW], row[CI_HIGH])
        yield f"  {words.method(methods[row[METHOD]])}: {change} points, {row[VERDICT]}"


def _plan(table: pd.DataFrame, largest: int, methods: Methods) -> Iterator[str]:
    for question, method, images, value, low, high in table.itertuples(index=False):
        if question == "gain":
            yield f"From {largest:,} real images to {images:,.0f}, expect {words.difference(value, low, high)} points."
        elif question == "worth":
            worth = f"{value:+,.0f} ({low:+,.0f} to {high:+,.0f})"
            yield f"With {images:,.0f} real images, {words.method(methods[method])} is worth {worth} more."
    if "worth" not in set(table["question"]):
        yield "The curve's slope is too uncertain to value the synthetic images in real ones. Add runs or points."
