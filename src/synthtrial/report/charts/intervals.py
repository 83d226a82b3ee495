"""Figures with a row for each comparison, method or class. Their tables have methods in plain words."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from synthtrial.core.columns import VALUE
from synthtrial.outputs.methods import CONTROL, METHOD
from synthtrial.outputs.select import SCORE
from synthtrial.outputs.stats import CI_HIGH, CI_LOW, DELTA, VERDICT
from synthtrial.report.charts import canvas
from synthtrial.wording import words


def forest(comparisons: pd.DataFrame, metric: str, margin: float) -> Figure:
    """Each difference and its interval, under its own words, so that the figure is narrow enough for a phone."""
    figure, (axes,) = canvas.panels(1, 4.7, 0.62 * len(comparisons) + 0.05)
    ends = 100 * comparisons[[CI_LOW, CI_HIGH]].to_numpy(float)
    bounded = ~((ends[:, 0] <= -100) & (ends[:, 1] >= 100))
    reach = 1.08 * max(200 * margin, *np.abs(ends[bounded]).ravel(), *100 * comparisons[DELTA].abs())
    edge = axes.get_yaxis_transform()
    for y, row in enumerate(comparisons.to_dict("records")):
        colour = canvas.VERDICTS.get(row[VERDICT], canvas.GREY)
        axes.text(0, y - 0.57, canvas.wrap(row[METHOD], 54, 1), transform=edge, weight="bold")
        against = canvas.wrap(f"against {row[CONTROL]}", 56, 1)
        axes.text(0, y - 0.33, against, transform=edge, color=canvas.GREY)
        verdict = words.verdict(row[VERDICT]) if pd.notna(row[VERDICT]) else ""
        axes.text(1, y - 0.57, verdict, transform=edge, ha="right", weight="bold", color=colour)
        figures = words.difference(row[DELTA], row[CI_LOW], row[CI_HIGH])
        axes.text(1, y - 0.33, figures, transform=edge, ha="right")
        lane = (y - 0.2, y + 0.1)
        axes.fill_betweenx(lane, -reach, reach, color="#f5f7f9", linewidth=0)
        axes.fill_betweenx(lane, -100 * margin, 100 * margin, color=canvas.RULE, linewidth=0)
        axes.plot([0, 0], lane, color=canvas.INK, linewidth=0.8)
        axes.plot(ends[y], [y - 0.05] * 2, "-" if bounded[y] else ":", color=colour, linewidth=2, solid_capstyle="butt")
        axes.plot(100 * row[DELTA], y - 0.05, "s", color=colour, markersize=7, markeredgecolor="white")
    axes.set(xlim=(-reach, reach), ylim=(len(comparisons) - 0.8, -0.8), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], symmetric=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:+g}".replace("-", "−") if value else "0"))
    axes.set_xlabel(f"Difference in {words.metric(metric)}, in points")
    for x, side, text in ((0, "left", "← worse"), (1, "right", "better →")):
        axes.annotate(text, (x, 0), (0, -27), "axes fraction", "offset points", ha=side, color=canvas.GREY)
    return figure


def scores(overall: pd.DataFrame, runs: pd.DataFrame, metric: str, chance: float) -> Figure:
    """Each method's score and interval, over its score in each run."""
    figure, axes = _rows(list(overall[METHOD]), 0.34)
    guessing = axes.axvline(chance, color=canvas.GREY, linewidth=0.8, linestyle="--")
    for y, row in enumerate(overall.to_dict("records")):
        axes.plot([row[CI_LOW], row[CI_HIGH]], [y, y], color=canvas.REAL)
        axes.plot(row[VALUE], y, "s", color=canvas.REAL, markeredgecolor="white")
        own = runs.loc[runs[METHOD] == row[METHOD], SCORE]
        axes.plot(own, np.full(len(own), y + 0.28), "o", color=canvas.GREY, markersize=2.5)
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value:g}" if metric == "auc" else f"{100 * value:g}%")
    )
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.set_xlabel(words.capital(words.metric(metric)))
    handles = [
        Line2D([], [], color=canvas.REAL, marker="s"),
        Line2D([], [], color=canvas.GREY, marker="o", markersize=2.5, linestyle=""),
    ]
    canvas.legend(figure, [*handles, guessing], ["all runs", "one run", "chance"], below=0.42)
    return figure


def stacked(table: pd.DataFrame, label: str) -> Figure:
    """A bar a row, with a part for each column."""
    figure, axes = _rows(list(table.index), 0.3)
    starts = table.cumsum(axis=1) - table
    bars = [
        axes.barh(range(len(table)), table[name], 0.68, starts[name], color=canvas.colour(index))[0]
        for index, name in enumerate(table)
    ]
    axes.set_xlabel(label)
    canvas.legend(figure, bars, list(table.columns), below=0.42)
    return figure


def _rows(names: list[str], height: float) -> tuple[Figure, Axes]:
    figure, (axes,) = canvas.panels(1, 3.3, height * len(names) + 0.1)
    axes.set_yticks(range(len(names)), [canvas.wrap(name, 30) for name in names], color=canvas.INK, linespacing=1)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color=canvas.WASH)
    axes.set_axisbelow(True)
    return figure, axes
