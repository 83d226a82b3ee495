"""The best point of a sweep, chosen for each method in each run on that run's validation images."""

from dataclasses import replace

import numpy as np
import pandas as pd

from synthtrial.core.columns import CHANCE, IMAGE, LABEL, RUN
from synthtrial.outputs.methods import METHOD, Comparison
from synthtrial.stats import pool, tables
from synthtrial.stats.comparisons import findings_of
from synthtrial.stats.trial import Trial
from synthtrial.sweep.together import at


def best_points(held_out: list[pd.DataFrame], methods: list[str], runs: list[object]) -> pd.DataFrame | None:
    """`method, run, point, validation`: the highest balanced accuracy, with the lower log loss breaking ties.

    Points are compared on the images that all of them hold out. None if a run has no such image.
    """
    table = pd.concat([own.assign(point=point) for point, own in enumerate(held_out)]).query(f"{METHOD} in @methods")
    table = table[table.groupby([METHOD, RUN, IMAGE])["point"].transform("size") == len(held_out)]
    if table.groupby([METHOD, RUN]).ngroups < len(methods) * len(runs):
        return None
    chances, label = table.filter(regex=f"^{CHANCE}").to_numpy(), table[LABEL].to_numpy()
    table = table.assign(
        validation=chances.argmax(1) == label, fit=np.log(chances[np.arange(len(label)), label].clip(1e-7))
    )
    by_class = table.groupby([METHOD, RUN, "point", LABEL])[["validation", "fit"]].mean()
    scores = by_class.groupby([METHOD, RUN, "point"]).mean().round(9).reset_index()
    ranked = scores.sort_values(["validation", "fit"], ascending=False, kind="stable")
    return ranked.drop_duplicates([METHOD, RUN]).sort_values([METHOD, RUN]).drop(columns="fit")


def score_choice(trial: Trial, chosen: pd.DataFrame, comparisons: list[Comparison]) -> pd.DataFrame:
    """The comparisons on the test images, with each method at the point that each run chose for it."""
    answers = {
        str(method): pool.picked([trial.answers[at(point, str(method))] for point in own["point"]], trial.layout.run)
        for method, own in chosen.groupby(METHOD)
    }
    return tables.comparisons(findings_of(replace(trial, answers=answers).in_units(), comparisons))
