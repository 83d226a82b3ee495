"""The best point of a sweep, chosen for each method in each run on that run's validation images."""

from dataclasses import replace

import numpy as np
import pandas as pd

from synthtrial.outputs.methods import Comparison
from synthtrial.stats import pool, tables
from synthtrial.stats.comparisons import findings_of
from synthtrial.stats.trial import Trial
from synthtrial.sweep.together import at


def best_points(held_out: list[pd.DataFrame], methods: list[str], runs: list[object]) -> pd.DataFrame | None:
    """`method, run, point, validation`: the highest balanced accuracy, with the lower log loss breaking ties.

    Points are compared on the images that all of them hold out. None if a run has no such image.
    """
    table = pd.concat([own.assign(point=point) for point, own in enumerate(held_out)]).query("method in @methods")
    table = table[table.groupby(["method", "run", "image"])["point"].transform("size") == len(held_out)]
    if table.groupby(["method", "run"]).ngroups < len(methods) * len(runs):
        return None
    chances, label = table.filter(regex="^p_").to_numpy(), table["label"].to_numpy()
    table = table.assign(
        validation=chances.argmax(1) == label, fit=np.log(chances[np.arange(len(label)), label].clip(1e-7))
    )
    by_class = table.groupby(["method", "run", "point", "label"])[["validation", "fit"]].mean()
    scores = by_class.groupby(["method", "run", "point"]).mean().round(9).reset_index()
    ranked = scores.sort_values(["validation", "fit"], ascending=False, kind="stable")
    return ranked.drop_duplicates(["method", "run"]).sort_values(["method", "run"]).drop(columns="fit")


def score_choice(trial: Trial, chosen: pd.DataFrame, comparisons: list[Comparison]) -> pd.DataFrame:
    """The comparisons on the test images, with each method at the point that each run chose for it."""
    answers = {
        str(method): pool.picked([trial.answers[at(point, str(method))] for point in own["point"]], trial.layout.run)
        for method, own in chosen.groupby("method")
    }
    return tables.comparisons(findings_of(replace(trial, answers=answers).in_units(), comparisons))
