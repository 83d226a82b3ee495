"""Scores by age, sex, site and the columns of `stats.subgroups`."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.core.columns import VALUE
from synthtrial.outputs.methods import BEST, CONTROL, METHOD
from synthtrial.outputs.stats import CASES, CI_HIGH, CI_LOW, COLUMN, SUBGROUP
from synthtrial.report.blocks import Table
from synthtrial.report.study import Results
from synthtrial.wording import words

_CAPTION = (
    "Exploratory: among several subgroups, some differ by chance. Balanced accuracy and AUC average the classes that a "
    "subgroup holds, so subgroups with other classes cannot be compared."
)


def blocks(results: Results) -> Iterator[Table]:
    rows = results.tables["subgroups"]
    if rows.empty:
        return
    rows = rows.assign(subgroup=rows[COLUMN] + ": " + rows[SUBGROUP].astype(str))
    scores, gaps = rows[rows[CONTROL].isna()], rows[rows[CONTROL].notna()]
    gaps = gaps.assign(cell=words.differences(gaps, (VALUE, CI_LOW, CI_HIGH)))
    yield _brief(results, scores[scores[METHOD] == BEST.name], gaps)
    main = results.titled(scores[scores[METHOD].isin(results.main_methods)])
    shown = words.wide(main, ["subgroup", METHOD, CASES], ["balanced_accuracy", "accuracy", "auc", *results.rates])
    yield Table("subgroups", "Every score by subgroup", _CAPTION, shown.astype(str), scores, 2, folded=True)
    if gaps[METHOD].nunique() > 1:
        shown = results.titled(gaps)[["subgroup", METHOD, CONTROL, "cell"]]
        shown = shown.set_axis(["Subgroup", "Method", "Control", "Difference, points"], axis=1)
        values = gaps.drop(columns="cell")
        yield Table("subgroup-differences", "Every difference by subgroup", _CAPTION, shown, values, 3, folded=True)


def _brief(results: Results, best: pd.DataFrame, gaps: pd.DataFrame) -> Table:
    shown, caption = (
        words.wide(best, ["subgroup", CASES], ["balanced_accuracy", "auc"]),
        "Scores are the best system's.",
    )
    if headline := results.summary.headline:
        gaps = gaps[(gaps[METHOD] == headline.method) & (gaps[CONTROL] == headline.control)]
        shown["Difference, points"] = shown["Subgroup"].map(gaps.set_index("subgroup")["cell"]).fillna(words.MISSING)
        caption += f" The difference is that of “{results.title(headline.method)}” from its control."
    values = pd.concat([best, gaps.drop(columns="cell")])
    return Table("subgroups-brief", "Scores by subgroup", f"{caption} {_CAPTION}", shown.astype(str), values)
