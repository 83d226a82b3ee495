"""A sweep's tables, and the figures that show each of them."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from synthtrial.core.columns import RUN, SOURCE, VALUE
from synthtrial.core.files import write_csv
from synthtrial.outputs.files import Table
from synthtrial.outputs.methods import BEST, BEST_MEMBER, CONTROL, GENERATOR, KIND, METHOD, RAS, Methods
from synthtrial.outputs.select import ACCURACY, MEMBER, SCORE, SelectOutput
from synthtrial.outputs.stats import CI_HIGH, CI_LOW, DELTA, LABELLING, LEVEL, METRIC, SELECTOR, VERDICT, P, StatsOutput
from synthtrial.outputs.verify import FID, IS, VerifyOutput
from synthtrial.sweep.drawing import draw
from synthtrial.sweep.results import Result, joined, methods_of
from synthtrial.wording import words

MAIN_KINDS = ("augmented", "unaugmented", "extra", "decomposition", "selection")
SHOWN = [METHOD, CONTROL, DELTA, CI_LOW, CI_HIGH, LEVEL, P, VERDICT]
ENDS = [CI_LOW, CI_HIGH]


def write_curves(results: list[Result], out: Path) -> pd.DataFrame:
    """Write the files that docs/sweeps.md lists, and return the comparisons with their methods in plain words."""
    keys, metric = list(results[0].point), results[0].params["stats"]["metric"]
    unit = f"{words.capital(words.metric(metric))} (%)"

    methods, stats_tables = methods_of(results), StatsOutput().tables
    titles = {name: words.method(one) for name, one in methods.items()}
    members = {name: one.model for name, one in methods.items() if one.kind == "member"}
    synthetic = {name: f"On {words.source(one)}" for name, one in methods.items() if one.kind == "sas"}

    def read(file: Table) -> pd.DataFrame:
        return joined(results, [result.table(file) for result in results])

    changes = read(stats_tables["comparisons"]).query(f"{KIND} in @MAIN_KINDS")[[*keys, *SHOWN]]
    scores, selectors, sources = map(read, (stats_tables["scores"], stats_tables["selectors"], SelectOutput().sources))
    main = scores[scores[METHOD].isin([*changes[CONTROL], *changes[METHOD], BEST.name])]
    primary = scores[scores[METRIC] == metric]
    accuracy = _over_runs(sources, [*keys, SOURCE, MEMBER], ACCURACY)
    accuracy[ENDS] = accuracy[ENDS].clip(0, 1)
    quality = joined(results, [_quality(result) for result in results])
    tables = {"scores": main, "comparisons": changes, "selectors": selectors, "members": accuracy, "quality": quality}
    for name, table in tables.items():
        write_csv(out / f"{name}.csv", table)

    arms = primary[primary[METHOD].isin(set(main[METHOD]) - {BEST.name})]
    singles, made = primary[primary[METHOD].isin(members)], accuracy[accuracy[SOURCE].isin(synthetic)]
    figures = {
        "curves": [
            _panel(arms, "Scores", unit, arms[METHOD].map(titles)),
            _panel(changes, "Change against the control", "Points", changes[METHOD].map(titles), DELTA),
        ],
        "members": [
            _panel(singles, "On test images", unit, singles[METHOD].map(members)),
            _panel(made, made[SOURCE].map(synthetic), "Accuracy (%)", made[MEMBER]),
        ],
        "selectors": _selectors(selectors, primary[primary[METHOD] == BEST_MEMBER.name], unit, methods),
        "quality": [_panel(quality, quality["figure"].str.upper(), "", quality[GENERATOR], scale=1)],
    }
    for name, panels in figures.items():
        table = pd.concat([panel for panel in panels if len(panel)] or [pd.DataFrame()])
        if len(table) and (name == "curves" or table.groupby(["panel", "line"])[VALUE].nunique().max() > 1):
            draw(table, keys, out / name)
    return changes.assign(**{METHOD: changes[METHOD].map(titles)})


def _panel(
    table: pd.DataFrame,
    title: str | pd.Series,
    unit: str,
    line: str | pd.Series,
    value: str = VALUE,
    scale: int = 100,
) -> pd.DataFrame:
    numbers = {VALUE: scale * table[value], **{end: scale * table[end] for end in ENDS}}
    return table.assign(panel=title, unit=unit, line=line, **numbers)


def _selectors(table: pd.DataFrame, best_member: pd.DataFrame, unit: str, methods: Methods) -> list[pd.DataFrame]:
    """Each selector; their mean and best; and the labellings. Sources beyond the first generator are in the table."""
    if table.empty:
        return []
    table = table[table[CONTROL].isna() | (table[CONTROL] == RAS.name)]
    table = table[table[SOURCE].isin(table[SOURCE].unique()[:2])]
    table = table.assign(
        **{KIND: [methods[name].kind.upper() for name in table[SOURCE]]}, name=table[SELECTOR].map(words.selector)
    )
    first = table[table[LABELLING] == table[LABELLING].iloc[0]]
    each = first[~first[SELECTOR].isin(["mean", "best", "best_on_test"])].assign(**{CI_LOW: np.nan, CI_HIGH: np.nan})
    summaries, best = first[first[SELECTOR].isin(["mean", "best"])], table[table[SELECTOR] == "best"]
    panels = [
        _panel(each, each[KIND] + ", each selector", unit, each["name"], SCORE),
        _panel(summaries, "Mean and best", unit, summaries[KIND] + ", " + summaries["name"], SCORE),
        _panel(best_member, "Mean and best", unit, words.method(BEST_MEMBER)),
    ]
    if table[LABELLING].nunique() > 1:
        panels.append(_panel(best, "The best with each labelling", unit, best[KIND] + ", " + best[LABELLING], SCORE))
    return panels


def _quality(result: Result) -> pd.DataFrame:
    """Each generator's FID and IS, as the mean over classes."""
    names = list(result.params["gen"]["generators"])
    table = pd.concat([result.table(VerifyOutput(name).quality).assign(**{GENERATOR: name}) for name in names])
    table = table.melt([GENERATOR, RUN], [FID, IS], "figure").dropna().astype({VALUE: float})
    by_run = table.groupby([GENERATOR, "figure", RUN], sort=False, as_index=False).mean()
    return _over_runs(by_run, [GENERATOR, "figure"], VALUE)


def _over_runs(table: pd.DataFrame, keys: list[str], column: str) -> pd.DataFrame:
    """The mean as `value`, with a 95% t interval over the runs."""
    found = table.groupby(keys, sort=False)[column].agg(["mean", "sem", "count"])
    reach = stats.t.ppf(0.975, found["count"] - 1) * found["sem"]
    return pd.DataFrame(
        {VALUE: found["mean"], CI_LOW: found["mean"] - reach, CI_HIGH: found["mean"] + reach}
    ).reset_index()
