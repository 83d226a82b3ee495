"""All points of a sweep as one trial, which needs them to test the same images in the same runs."""

import pandas as pd

from synthtrial.outputs.select import SelectOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import Trial, align
from synthtrial.sweep.results import Result


def at(point: int, method: str) -> str:
    return f"{point}/{method}"


def together(results: list[Result], methods: list[str]) -> Trial | None:
    """Each point's answers, under the names that `at` gives. None if the points' test sets differ."""
    tables = [(own := result.table(SelectOutput().predictions))[own["method"].isin(methods)] for result in results]
    tested = [set(zip(table["run"], table["image"], strict=True)) for table in tables]
    labels = [result.table(SplitOutput().test_labels) for result in results]
    same = ["image", "label", "group"]
    if any(one != tested[0] for one in tested) or not all(one[same].equals(labels[0][same]) for one in labels):
        return None
    named = [table.assign(method=at(point, "") + table["method"]) for point, table in enumerate(tables)]
    return align(pd.concat(named), labels[0], StatsParams(**results[0].params["stats"]))
