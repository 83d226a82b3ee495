"""All points of a sweep as one trial, which needs them to test the same images in the same runs."""

import pandas as pd

from synthtrial.core.columns import GROUP, IMAGE, LABEL, RUN
from synthtrial.outputs.methods import METHOD
from synthtrial.outputs.select import SelectOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import Trial, align
from synthtrial.sweep.results import Result


def at(point: int, method: str) -> str:
    return f"{point}/{method}"


def together(results: list[Result], methods: list[str]) -> Trial | None:
    """Each point's answers, under the names that `at` gives. None if the points' test sets differ."""
    tables = [(own := result.table(SelectOutput().predictions))[own[METHOD].isin(methods)] for result in results]
    tested = [set(zip(table[RUN], table[IMAGE], strict=True)) for table in tables]
    labels = [result.table(SplitOutput().test_labels) for result in results]
    same = [IMAGE, LABEL, GROUP]
    if any(one != tested[0] for one in tested) or not all(one[same].equals(labels[0][same]) for one in labels):
        return None
    named = [table.assign(**{METHOD: at(point, "") + table[METHOD]}) for point, table in enumerate(tables)]
    return align(pd.concat(named), labels[0], StatsParams(**results[0].params["stats"]))
