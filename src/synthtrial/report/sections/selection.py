"""The ways to combine the pool's members, and each run's best system."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.core.columns import RUN, SOURCE
from synthtrial.outputs.methods import BEST, BEST_MEMBER, CONTROL, METHOD, ORACLE, VOTE
from synthtrial.outputs.select import MEMBER, SCORE, SHARE
from synthtrial.outputs.stats import (
    CI_HIGH,
    CI_LOW,
    DELTA,
    DELTA_HIGH,
    DELTA_LOW,
    LABELLING,
    METRIC,
    P_SHAPIRO,
    P_T,
    P_WILCOXON,
    REACH_OF_RUNS,
    SELECTOR,
    P,
)
from synthtrial.report.blocks import Block, Chart, Table, Text
from synthtrial.report.charts import intervals
from synthtrial.report.sections import leaderboard, pool
from synthtrial.report.study import Results, Study
from synthtrial.wording import words

_TESTS = {P: P, P_T: "Paired t", P_WILCOXON: "Wilcoxon", P_SHAPIRO: "Normality"}


def blocks(study: Study) -> Iterator[Block]:
    metric, scores = study.test.summary.metric, study.test.tables["scores"]
    scores = scores[scores[METRIC] == metric]
    scores = scores.assign(cell=words.scored(scores)).set_index(METHOD)
    selectors = study.test.tables["selectors"]
    picking = (
        "A selector picks one member for each image. It learns whom to trust from real images (RAS) or from synthetic "
        "ones (SAS). "
    )
    rule = "Each run keeps the pool's vote unless another system clearly beats it on that run's validation images."
    if named := study.params.select.best:
        rule = f"Every run keeps {named}, which select.best names."
    yield Text(
        f"The pool holds {words.count(len(study.pool), 'classifier')} trained on real images. "
        f"{picking * bool(len(selectors))}{rule} That choice plays no part in any verdict."
    )
    if board := leaderboard.of(study):
        yield from (board, Text(leaderboard.ADVICE))
    yield _chosen(study)
    if len(study.pool) > 1:
        yield from pool.blocks(study, scores)
        yield _combinations(study, scores)
    yield from _selectors(study.test)
    picks = study.picks[
        study.picks[METHOD].isin([name for name, one in study.test.methods.items() if not one.selector and one.selects])
    ]
    if len(picks):
        caption = "By the selector that each run found best on validation images; the mean over runs."
        figure = intervals.stacked(100 * _shares(study, picks), "Share of test images, %")
        yield Chart("picks", "How often each member is picked", caption, figure)
        shown = (
            _shares(study, study.picks).map(words.percent).rename_axis("Selector").reset_index(allow_duplicates=True)
        )
        yield Table("picks", "The picks of every selector", "", shown, study.picks, folded=True)


def _chosen(study: Study) -> Table:
    scores = study.validation.set_index([METHOD, RUN])[SCORE]
    values = pd.DataFrame({"Best system": [run.system for run in study.best]}).rename_axis("Run")
    values = values.assign(**{"Its score": scores[BEST.name], "The pool's vote": scores[VOTE.name]}).reset_index()
    shown = values.transform(dict(zip(values, (str, study.test.title, words.percent, words.percent), strict=True)))
    caption = "Balanced accuracy on the validation images that made the choice, which flatters the winner."
    return Table("best", "What each run chose", caption, shown, values, 2)


def _combinations(study: Study, scores: pd.DataFrame) -> Table:
    rows = study.test.tables["comparisons"].query(f"{CONTROL} == '{BEST_MEMBER.name}'").set_index(METHOD)
    gap = rows[DELTA][ORACLE.name]
    values = rows[[SCORE, DELTA, CI_LOW, CI_HIGH]].assign(gap_closed=rows[DELTA] / gap if gap > 0 else None)
    shown = pd.DataFrame({"Score": scores["cell"][[BEST_MEMBER.name, *values.index]]})
    shown["Against the best member, points"] = ["", *words.differences(values)]
    shown["Gap closed"] = ["", *(words.percent(share).replace("-", "−") for share in values["gap_closed"])]
    caption = (
        "Every “best” is each run's own on validation images. The oracle is right whenever a member is, so no choice "
        "of members can do better; the last column is the share of the way from the best member to it."
    )
    shown = shown.rename(index=study.test.title).reset_index(names="System")
    return Table("combinations", "Ways to combine the members", caption, shown, values.reset_index())


def _selectors(results: Results) -> Iterator[Table]:
    """For each source and its control, the selection paper's Table 3. All but the first are folded."""
    table, metric = results.tables["selectors"], results.summary.metric
    cells = table[SCORE].map(lambda value: words.score(value, metric)) + table[REACH_OF_RUNS].map(
        lambda reach: "" if pd.isna(reach) else f" (±{100 * reach:.1f})"
    )
    by_name = dict(zip(map(tuple, table[[SOURCE, LABELLING, SELECTOR]].to_numpy()), cells, strict=True))
    caption = (
        "After ± is the interval over runs alone, as papers give it, and the t and Wilcoxon tests too see only the "
        "runs. The difference's interval and p allow for patients as well. None is corrected for the number of rows. "
        "“Best on test” is picked with the test labels, so nobody could have it."
    )
    for number, (_, rows) in enumerate(table.dropna(subset=CONTROL).groupby([SOURCE, CONTROL], sort=False)):
        source, control = (results.methods[name] for name in rows[[SOURCE, CONTROL]].iloc[0])
        keys = list(rows[[LABELLING, SELECTOR]].itertuples(index=False))
        shown = pd.DataFrame({"Selector": [words.selector(name, labelling) for labelling, name in keys]})
        for side in (control, source):
            shown[f"From {words.source(side)}"] = [by_name[side.name, *key] for key in keys]
        shown["Difference, points"] = words.differences(rows, (DELTA, DELTA_LOW, DELTA_HIGH))
        shown = shown.assign(**{title: [*map(words.p_value, rows[key])] for key, title in _TESTS.items()})
        title = f"Selectors trained on {words.source(source)}, against {words.source(control)}"
        name = f"selectors-{source.file_name}-{control.file_name}" if number else "selectors"
        yield Table(name, title, "" if number else caption, shown, rows if number else table, folded=number > 0)


def _shares(study: Study, picks: pd.DataFrame) -> pd.DataFrame:
    totals = picks.pivot_table(SHARE, METHOD, MEMBER, "sum", fill_value=0, sort=False)
    return totals.div(totals.sum(axis=1), axis=0).rename(index=study.test.title)
