"""Every comparison of a method with its control."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.report import opening, words
from synthtrial.report.blocks import Block, Chart, Notes, Table, Text
from synthtrial.report.charts import intervals
from synthtrial.report.study import Results, Study

_TESTS = {
    "p_raw": "This study's",
    "p_t": "Paired t",
    "p_wilcoxon": "Wilcoxon",
    "p_shapiro": "Shapiro–Wilk",
    "p_mcnemar": "McNemar",
    "p_delong": "DeLong",
}


def forest(results: Results) -> Chart | None:
    """The comparisons with a verdict or, if there are none, the exploratory ones."""
    rows, verdict = results.family if len(results.family) else _exploratory(results), results.verdict
    if rows.empty:
        return None
    caption = (
        "A square is the difference, and its line the range that the data allow. "
        f"The grey band, ±{100 * verdict['margin']:g} points, is too small to matter."
    )
    figure = intervals.forest(rows, verdict["metric"], verdict["margin"])
    return Chart("forest", "Each method against its control", caption, figure)


def blocks(study: Study) -> Iterator[Block]:
    results, verdict = study.test, study.test.verdict
    yield Text(
        "Each method is set against a control that differs from it in one thing, and both are scored on the same real "
        "test images. A method helps or harms when its whole interval lies on one side of zero. It makes no difference "
        f"when the interval lies within ±{100 * verdict['margin']:g} points. Anything else is inconclusive, which is "
        f"not evidence that there is no effect. {opening.looks(study)}"
    )
    yield from verdicts(study, results)
    if len(others := _exploratory(results)) and len(results.family):
        caption = "These were not named in advance. They get no verdict, and their intervals are not corrected."
        figure = intervals.forest(others, verdict["metric"], verdict["margin"])
        yield Chart("forest-exploratory", "Exploratory comparisons", caption, figure)
    if len(everything := results.tables["comparisons"]):
        caption = (
            "Uncorrected p-values. The paired t and Wilcoxon tests see only the runs, and McNemar's and DeLong's only "
            "the images, so each ignores a source of chance. Shapiro–Wilk asks whether the runs' differences are "
            "normal. None of them decides a verdict."
        )
        tests = {title: everything[key].map(words.p_value) for key, title in _TESTS.items()}
        shown = pd.DataFrame(_pairs(everything) | {"Difference, points": _differences(everything)} | tests)
        values = everything.drop(columns="sentence")
        yield Table("comparisons", "Every comparison, with the classical tests", caption, shown, values, 2, True)


def verdicts(study: Study, results: Results) -> Iterator[Block]:
    family, metric = results.family, results.verdict["metric"]
    if family.empty:
        return
    counts = family[["real_images", "seed_images", "synthetic_images"]].map(words.whole)
    shown = pd.DataFrame(
        {
            **_pairs(family),
            "Verdict": family["verdict"].map(words.VERDICTS),
            "Score": [words.score(value, metric) for value in family["score"]],
            "Control's": [words.score(value, metric) for value in family["control_score"]],
            "Difference, points": _differences(family),
            "p": family["p"].map(words.p_value),
            "Real / seed / synthetic": counts.agg(" / ".join, axis=1),
        }
    )
    caption = (
        f"Scores are {words.metric(metric)}. Intervals and p-values allow for patients, for runs and for the number of "
        "comparisons. The last column counts a run's images: real ones for training, real ones that the generator "
        "saw, and synthetic ones."
    )
    yield Table("verdicts", "Verdicts", caption, shown, family.drop(columns="sentence"), 3)
    said = [
        f"{words.capital(words.method(row['method']))}. {opening.sentence(study, row)}"
        for row in family.to_dict("records")
    ]
    yield Notes("Each verdict in words", said, folded=len(said) > 2)


def _exploratory(results: Results) -> pd.DataFrame:
    """Without the single selectors, which have a table of their own."""
    rows = results.tables["comparisons"]
    return rows[rows["verdict"].isna() & (rows["method"].str.count(":") < 2)]


def _pairs(rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {"Method": rows["method"].map(words.method), "Control": rows["control"].map(words.method)}


def _differences(rows: pd.DataFrame) -> list[str]:
    return [words.difference(*row) for row in rows[["delta", "ci_low", "ci_high"]].to_numpy()]
