"""ROC curves, calibration, and losses over training."""

from typing import Final

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from synthtrial.report.charts import canvas

_DASHES: Final = ("-", "--", ":", "-.")


def roc(table: pd.DataFrame, methods: dict[str, str]) -> Figure:
    """A panel a class, a line a method. `methods` has their titles."""
    count = table["label"].nunique()
    side, across = (2.7, 1) if count == 1 else (1.55, 4 if count in (4, 7, 8) or count > 9 else 3)
    figure, panels = canvas.panels(count, side, side, across=across, gap=(0.3, 0.6))
    for index, (axes, (label, own)) in enumerate(zip(panels, table.groupby("label"), strict=True)):
        _unit_square(axes)
        axes.set_title(canvas.wrap(str(label), int(14 * side)))
        for position, method in enumerate(methods):
            line = own[own["method"] == method]
            axes.plot(line["fpr"], line["tpr"], color=canvas.colour(position), linestyle=_DASHES[position % 4])
        axes.set_ylabel("" if index % across else "Sensitivity")
        axes.set_xlabel("1 − specificity" if index + across >= count else "")
        axes.tick_params(labelleft=not index % across)
    _legend(figure, [*methods.values()])
    return figure


def calibration(table: pd.DataFrame, methods: dict[str, str], positive: str | None) -> Figure:
    """A dot's area follows its number of cases. `positive` is the class whose probability is shown, if there is one."""
    figure, (axes,) = canvas.panels(1, 2.7, 2.7)
    _unit_square(axes)
    for position, method in enumerate(methods):
        own, colour = table[table["method"] == method], canvas.colour(position)
        axes.plot(own["predicted"], own["observed"], color=colour, linestyle=_DASHES[position % 4], linewidth=1)
        sizes = 4 + 160 * own["count"] / own["count"].sum()
        axes.scatter(own["predicted"], own["observed"], sizes, color=colour, linewidths=0, clip_on=False)
    axes.set_title(canvas.wrap(positive or "The predicted class", 38))
    axes.set(xlabel="Predicted probability", ylabel="Observed frequency")
    _legend(figure, [*methods.values()])
    return figure


def losses(table: pd.DataFrame, *, shared_scale: bool) -> Figure:
    """The columns panel, line, run, step and value: thin lines for the runs, and a thick one for their mean."""
    names, count = list(table["line"].unique()), table["panel"].nunique()
    across = 2 if count == 4 else 3
    figure, panels = canvas.panels(count, 1.95, 1.3, across=across, gap=(0.5, 0.8))
    for index, (axes, (title, own)) in enumerate(zip(panels, table.groupby("panel", sort=False), strict=True)):
        for name, line in own.groupby("line"):
            position = names.index(name)
            runs = line.pivot_table("value", "step", "run")
            axes.plot(runs.index, runs.to_numpy(), color=canvas.colour(position), linewidth=0.5, alpha=0.3)
            dots = "o" if len(runs) < 10 else ""
            axes.plot(runs.mean(axis=1), color=canvas.colour(position), marker=dots, markersize=3)
        axes.set_title(canvas.wrap(str(title), 32))
        axes.set_xlabel("Step" if index + across >= count else "")
        axes.set_xlim(left=0)
        if shared_scale:
            axes.set_ylim(0, 1.05 * table["value"].max() or 1)
    canvas.legend(figure, [Line2D([], [], color=canvas.colour(index)) for index in range(len(names))], names)
    return figure


def _unit_square(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=canvas.RULE, linewidth=0.8)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])


def _legend(figure: Figure, names: list[str]) -> None:
    lines = [Line2D([], [], color=canvas.colour(index), linestyle=_DASHES[index % 4]) for index in range(len(names))]
    canvas.legend(figure, lines, names)
