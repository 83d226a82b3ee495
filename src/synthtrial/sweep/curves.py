"""A sweep's tables, and the figures that show each of them."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from synthtrial.core.files import write_csv
from synthtrial.outputs.files import Table
from synthtrial.outputs.methods import BEST, BEST_MEMBER, RAS, Methods
from synthtrial.outputs.select import SelectOutput
from synthtrial.outputs.stats import StatsOutput
from synthtrial.outputs.verify import VerifyOutput
from synthtrial.sweep.drawing import draw
from synthtrial.sweep.results import Result, joined, methods_of
from synthtrial.wording import words

MAIN_KINDS = ("augmented", "unaugmented", "extra", "decomposition", "selection")
SHOWN = ["method", "control", "delta", "ci_low", "ci_high", "level", "p", "verdict"]
ENDS = ["ci_low", "ci_high"]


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

    changes = read(stats_tables["comparisons"]).query("kind in @MAIN_KINDS")[[*keys, *SHOWN]]
    scores, selectors, sources = map(read, (stats_tables["scores"], stats_tables["selectors"], SelectOutput().sources))
    main = scores[scores["method"].isin([*changes["control"], *changes["method"], BEST.name])]
    primary = scores[scores["metric"] == metric]
    accuracy = _over_runs(sources, [*keys, "source", "member"], "accuracy")
    accuracy[ENDS] = accuracy[ENDS].clip(0, 1)
    quality = joined(results, [_quality(result) for result in results])
    tables = {"scores": main, "comparisons": changes, "selectors": selectors, "members": accuracy, "quality": quality}
    for name, table in tables.items():
        write_csv(out / f"{name}.csv", table)

    arms = primary[primary["method"].isin(set(main["method"]) - {BEST.name})]
    singles, made = primary[primary["method"].isin(members)], accuracy[accuracy["source"].isin(synthetic)]
    figures = {
        "curves": [
            _panel(arms, "Scores", unit, arms["method"].map(titles)),
            _panel(changes, "Change against the control", "Points", changes["method"].map(titles), "delta"),
        ],
        "members": [
            _panel(singles, "On test images", unit, singles["method"].map(members)),
            _panel(made, made["source"].map(synthetic), "Accuracy (%)", made["member"]),
        ],
        "selectors": _selectors(selectors, primary[primary["method"] == BEST_MEMBER.name], unit, methods),
        "quality": [_panel(quality, quality["figure"].str.upper(), "", quality["generator"], scale=1)],
    }
    for name, panels in figures.items():
        table = pd.concat([panel for panel in panels if len(panel)] or [pd.DataFrame()])
        if len(table) and (name == "curves" or table.groupby(["panel", "line"])["value"].nunique().max() > 1):
            draw(table, keys, out / name)
    return changes.assign(method=changes["method"].map(titles))


def _panel(
    table: pd.DataFrame,
    title: str | pd.Series,
    unit: str,
    line: str | pd.Series,
    value: str = "value",
    scale: int = 100,
) -> pd.DataFrame:
    numbers = {"value": scale * table[value], **{end: scale * table[end] for end in ENDS}}
    return table.assign(panel=title, unit=unit, line=line, **numbers)


def _selectors(table: pd.DataFrame, best_member: pd.DataFrame, unit: str, methods: Methods) -> list[pd.DataFrame]:
    """Each selector; their mean and best; and the labellings. Sources beyond the first generator are in the table."""
    if table.empty:
        return []
    table = table[table["control"].isna() | (table["control"] == RAS.name)]
    table = table[table["source"].isin(table["source"].unique()[:2])]
    table = table.assign(
        kind=[methods[name].kind.upper() for name in table["source"]], name=table["selector"].map(words.selector)
    )
    first = table[table["labelling"] == table["labelling"].iloc[0]]
    each = first[~first["selector"].isin(["mean", "best", "best_on_test"])].assign(ci_low=np.nan, ci_high=np.nan)
    summaries, best = first[first["selector"].isin(["mean", "best"])], table[table["selector"] == "best"]
    panels = [
        _panel(each, each["kind"] + ", each selector", unit, each["name"], "score"),
        _panel(summaries, "Mean and best", unit, summaries["kind"] + ", " + summaries["name"], "score"),
        _panel(best_member, "Mean and best", unit, words.method(BEST_MEMBER)),
    ]
    if table["labelling"].nunique() > 1:
        panels.append(
            _panel(best, "The best with each labelling", unit, best["kind"] + ", " + best["labelling"], "score")
        )
    return panels


def _quality(result: Result) -> pd.DataFrame:
    """Each generator's FID and IS, as the mean over classes."""
    names = list(result.params["gen"]["generators"])
    table = pd.concat([result.table(VerifyOutput(name).quality).assign(generator=name) for name in names])
    table = table.melt(["generator", "run"], ["fid", "is"], "figure").dropna().astype({"value": float})
    by_run = table.groupby(["generator", "figure", "run"], sort=False, as_index=False).mean()
    return _over_runs(by_run, ["generator", "figure"], "value")


def _over_runs(table: pd.DataFrame, keys: list[str], column: str) -> pd.DataFrame:
    """The mean as `value`, with a 95% t interval over the runs."""
    found = table.groupby(keys, sort=False)[column].agg(["mean", "sem", "count"])
    reach = stats.t.ppf(0.975, found["count"] - 1) * found["sem"]
    return pd.DataFrame(
        {"value": found["mean"], "ci_low": found["mean"] - reach, "ci_high": found["mean"] + reach}
    ).reset_index()
