"""A sweep's table and figure."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from synthtrial.core.files import write_csv
from synthtrial.report import words
from synthtrial.report.charts import canvas
from synthtrial.sweep.grid import Point

MAIN_KINDS = ("augmented", "unaugmented", "extra", "decomposition", "selection")
SHOWN = ["method", "control", "delta", "ci_low", "ci_high", "level", "p", "verdict"]


def write_curves(
    points: list[Point], scores: list[pd.DataFrame], comparisons: list[pd.DataFrame], metric: str, out: Path
) -> pd.DataFrame:
    """Write `scores.csv`, `comparisons.csv` and `curves.svg` and `.pdf`, and return the comparisons."""

    def joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
        keys = pd.DataFrame(points, dtype=object).astype(str)
        return keys.join(pd.concat(tables, keys=keys.index).droplevel(1), how="inner").reset_index(drop=True)

    changes = joined([table.loc[table["kind"].isin(MAIN_KINDS), SHOWN] for table in comparisons])
    levels = joined(
        [table[table["method"].isin([*changes["control"], *changes["method"], "best"])] for table in scores]
    )
    write_csv(out / "scores.csv", levels)
    write_csv(out / "comparisons.csv", changes)
    primary = levels[(levels["metric"] == metric) & (levels["method"] != "best")]
    methods = list(primary["method"].unique())
    across, *others = points[0]
    settings = list(changes[others].drop_duplicates().itertuples(index=False)) if others else [()]
    with canvas.style():
        figure, axes = canvas.panels(2 * len(settings), 3.4, 2.4, across=2, gap=(0.8, 0.9))
        for setting, left, right in zip(settings, axes[::2], axes[1::2], strict=True):
            for panel, table, value in ((left, primary, "value"), (right, changes, "delta")):
                _draw(panel, table[(table[others] == list(setting)).all(axis=1)], across, value, methods)
                panel.set_title(canvas.wrap(", ".join(map("{}={}".format, others, setting)), 48))
            left.set_ylabel(f"{words.capital(words.metric(metric))} (%)")
            right.set_ylabel("Change against the control (points)")
            right.axhline(0, color=canvas.GREY, linewidth=0.6)
        handles, names = axes[0].get_legend_handles_labels()
        canvas.legend(figure, handles, names)
        canvas.save(figure, out / "curves")
    return changes


def _draw(axes: Axes, table: pd.DataFrame, across: str, value: str, methods: list[str]) -> None:
    """A line for each method, with its intervals side by side. Points are evenly spaced, since `all` is a value."""
    ticks = list(table[across].unique())
    for method, own in table.groupby("method", sort=False):
        number = methods.index(str(method))
        places = own[across].map(ticks.index) + 0.3 * (number / len(methods) - 0.5)
        middle, low, high = 100 * own[[value, "ci_low", "ci_high"]].to_numpy(float).T
        axes.plot(places, middle, "o-", markersize=3, color=canvas.colour(number), label=words.method(str(method)))
        axes.vlines(places, low, high, color=canvas.colour(number), linewidth=0.8, alpha=0.6)
    axes.set_xticks(np.arange(len(ticks)), ticks)
    axes.set_xlabel(across)
