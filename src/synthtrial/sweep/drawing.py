"""A sweep's figures: panels of lines over its first key, repeated for each setting of its other keys."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from synthtrial.core.columns import VALUE
from synthtrial.outputs.stats import CI_HIGH, CI_LOW
from synthtrial.report.charts import canvas

MARKERS = "osD^v"


def draw(table: pd.DataFrame, keys: list[str], stem: Path) -> None:
    """Write STEM.svg and .pdf. Besides the keys, the table has panel, unit, line, value, ci_low and ci_high."""
    across, *others = keys
    lines, panels = list(table["line"].unique()), table.groupby([*others, "panel"], sort=False)
    ticks = [canvas.wrap(tick, 16, 3) for tick in table[across].unique()]
    slanted = sum(max(map(len, tick.splitlines())) + 2 for tick in ticks) > 50
    with canvas.style():
        figure, grid = canvas.panels(len(panels), 3.4, 2.4, across=2, gap=(0.8, 1.0 + 0.7 * slanted))
        for axes, ((*setting, title), own) in zip(grid, panels, strict=True):
            _lines(axes, own.assign(place=pd.Index(table[across].unique()).get_indexer(pd.Index(own[across]))), lines)
            axes.set_xticks(np.arange(len(ticks)), ticks, rotation=90 * slanted)
            axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axes.set(xlabel=across, ylabel=own["unit"].iloc[0])
            axes.set_title(canvas.wrap(", ".join([str(title), *map("{}={}".format, others, setting, strict=True)]), 48))
        handles = [Line2D([], [], **_look(number)) for number in range(len(lines))]
        canvas.legend(figure, handles, lines, below=0.5 + 0.8 * slanted)
        canvas.save(figure, stem)


def _lines(axes: Axes, table: pd.DataFrame, lines: list[str]) -> None:
    """Intervals stand side by side. Points are evenly spaced, since `all` is a value."""
    for position, (line, own) in enumerate(groups := table.groupby("line", sort=False)):
        look, places = _look(lines.index(str(line))), own["place"] + 0.3 * ((position + 0.5) / len(groups) - 0.5)
        axes.plot(places, own[VALUE], **look)
        ends = own[[CI_LOW, CI_HIGH]].to_numpy(float).T
        axes.vlines(places, *ends, color=look["color"], linewidth=0.8, alpha=0.6)
    if table[CI_LOW].min() < 0 < table[CI_HIGH].max():
        axes.axhline(0, color=canvas.GREY, linewidth=0.6)


def _look(number: int) -> dict:
    return {"color": canvas.colour(number), "marker": MARKERS[number // 9 % len(MARKERS)], "markersize": 3.5}
