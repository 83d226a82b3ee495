"""Every comparison of a method with its control."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.outputs.methods import CONTROL, KIND, METHOD
from synthtrial.outputs.select import SCORE
from synthtrial.outputs.stats import (
    CONTROL_SCORE,
    IMAGES,
    P_DELONG,
    P_MCNEMAR,
    P_RAW,
    P_SHAPIRO,
    P_T,
    P_WILCOXON,
    SENTENCE,
    VERDICT,
    P,
)
from synthtrial.report import opening
from synthtrial.report.blocks import Block, Chart, Notes, Table, Text
from synthtrial.report.charts import intervals
from synthtrial.report.study import Results, Study
from synthtrial.wording import words

_TESTS = {
    P_RAW: "This study's",
    P_T: "Paired t",
    P_WILCOXON: "Wilcoxon",
    P_SHAPIRO: "Shapiro–Wilk",
    P_MCNEMAR: "McNemar",
    P_DELONG: "DeLong",
}
_GLOSSARY = [
    "Run: one repeat of the whole study, with its own split, generators and classifiers. Runs are numbered from 0.",
    "Arm: one way to train a classifier. “Real + X” learns from real images and from the generator named X.",
    "Augmented: the training images were also turned, zoomed or brightened at random, as is usual. Synthetic images "
    "earn their place only if they add something to that.",
    "Seed images: the real images from which a generator learned.",
    "Validation images: real images kept out of training, to make choices with. Test images take part in no choice.",
    "Points: percentage points. From 84% to 86% is 2 points.",
    "Interval: the range of true values that the data allow. A verdict's is widened when there are several verdicts.",
]
_HALF = "Half of the images: the control with half of its real images, to show what real data are worth."
_POOL = "Pool: several classifiers trained on real images. Their vote is the mean of their probabilities."


def forest(results: Results) -> Chart | None:
    """The comparisons with a verdict or, if there are none, the exploratory ones."""
    rows, summary = results.family if len(results.family) else _exploratory(results), results.summary
    if rows.empty:
        return None
    caption = (
        "A square is the difference, and its line the range that the data allow. "
        f"The grey band, ±{100 * summary.margin:g} points, is too small to matter."
    )
    figure = intervals.forest(results.titled(rows), summary.metric, summary.margin)
    return Chart("forest", "Each method against its control", caption, figure)


def blocks(study: Study) -> Iterator[Block]:
    results, summary = study.test, study.test.summary
    yield Text(
        "Each method is set against a control that differs from it in one thing, and both are scored on the same real "
        "test images. A method helps or harms when its whole interval lies on one side of zero. It makes no difference "
        f"when the interval lies within ±{100 * summary.margin:g} points, and brings no gain when it lies below "
        "the upper bound. Anything else is inconclusive, which is not evidence that there is no effect. "
        f"{opening.looks(study)}"
    )
    used = {_HALF: "half_real" in study.params.train.real_arms, _POOL: len(study.pool) > 1}
    yield Notes("Words used in this report", [*_GLOSSARY, *filter(used.get, used)], folded=True)
    yield from verdicts(study, results)
    others = _exploratory(results) if len(results.family) else results.family
    caption = "Not named in advance, so they get no verdict, and their intervals are not corrected."
    of_selectors = others[KIND].isin(["selector", "selection"])
    for name, rows in (("arms", others[~of_selectors]), ("selectors", others[of_selectors])):
        if len(rows):
            figure = intervals.forest(results.titled(rows), summary.metric, summary.margin)
            yield Chart(f"forest-{name}", f"Exploratory comparisons of {name}", caption, figure)
    if len(everything := results.tables["comparisons"]):
        caption = (
            "Uncorrected p-values. The paired t and Wilcoxon tests see only the runs, and McNemar's and DeLong's only "
            "the images, so each ignores a source of chance. Shapiro–Wilk asks whether the runs' differences are "
            "normal. None of them decides a verdict."
        )
        tests = {title: everything[key].map(words.p_value) for key, title in _TESTS.items()}
        shown = pd.DataFrame(
            _pairs(results, everything) | {"Difference, points": words.differences(everything)} | tests
        )
        values = everything.drop(columns=SENTENCE)
        yield Table("comparisons", "Every comparison, with the classical tests", caption, shown, values, 2, True)


def verdicts(study: Study, results: Results) -> Iterator[Block]:
    family, metric = results.family, results.summary.metric
    if family.empty:
        return
    counts = family[[*IMAGES.values()]].map(words.whole)
    shown = pd.DataFrame(
        {
            **_pairs(results, family),
            "Verdict": family[VERDICT].map(words.verdict),
            "Score": [words.score(value, metric) for value in family[SCORE]],
            "Control's": [words.score(value, metric) for value in family[CONTROL_SCORE]],
            "Difference, points": words.differences(family),
            P: family[P].map(words.p_value),
            "Real / seed / synthetic": counts.agg(" / ".join, axis=1),
        }
    )
    caption = (
        f"Scores are {words.metric(metric)}. Intervals and p-values allow for {results.summary.who}s, for runs and "
        "for the number of comparisons. The last column counts a run's images: real ones for training, real ones that "
        "the generator saw, and synthetic ones."
    )
    yield Table("verdicts", "Verdicts", caption, shown, family.drop(columns=SENTENCE), 3)
    parts = [(each, *opening.statement(study, results, each)) for each in results.summary.comparisons if each.verdict]
    said = [f"{words.capital(results.title(each.method))}. {answer}: {detail}" for each, answer, detail in parts]
    yield Notes("Each verdict in words", said, folded=True)


def _exploratory(results: Results) -> pd.DataFrame:
    """Without the single selectors and the ways to combine members, which have tables of their own."""
    rows = results.tables["comparisons"]
    single = rows[METHOD].isin([name for name, method in results.methods.items() if method.labelling])
    return rows[rows[VERDICT].isna() & ~single & (rows[KIND] != "combination")]


def _pairs(results: Results, rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {"Method": rows[METHOD].map(results.title), "Control": rows[CONTROL].map(results.title)}
