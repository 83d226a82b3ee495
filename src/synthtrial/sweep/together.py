"""All points of a sweep as one trial, which needs them to test the same images in the same runs."""

import pandas as pd

from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import Trial, align
from synthtrial.sweep.results import Result


def at(point: int, method: str) -> str:
    return f"{point}/{method}"


def together(results: list[Result], methods: list[str]) -> Trial | None:
    """Each point's answers, under the names that `at` gives. None if the points' test sets differ."""
    tables = [(own := result.table("select/predictions"))[own["method"].isin(methods)] for result in results]
    tested = [set(zip(table["run"], table["image"], strict=True)) for table in tables]
    labels = [result.table("split/test_labels") for result in results]
    if any(one != tested[0] for one in tested) or not all(one.equals(labels[0]) for one in labels):
        return None
    named = [table.assign(method=at(point, "") + table["method"]) for point, table in enumerate(tables)]
    return align(pd.concat(named), labels[0], StatsParams(**results[0].params["stats"]))
