"""ROC and decision curves, calibration, and losses over training."""

from typing import Final

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from synthtrial.core.columns import LABEL, RUN, STEP, THRESHOLD, VALUE
from synthtrial.outputs.methods import METHOD
from synthtrial.outputs.select import SHARE
from synthtrial.outputs.stats import CI_HIGH, CI_LOW, FPR, NET_BENEFIT, OBSERVED, PREDICTED, TPR, TREAT_ALL
from synthtrial.report.charts import canvas

_DASHES: Final = ("-", "--", ":", "-.")


def roc(table: pd.DataFrame, aucs: pd.DataFrame, methods: dict[str, str]) -> Figure:
    """A panel a class, a line a method. `aucs` has each one's score as text in `cell`, and `methods` their titles."""
    figure, panels = _by_class(table, "1 − specificity", "Sensitivity")
    size = 8.5 if len(panels) == 1 else 6.5
    for axes, label, own in panels:
        _unit_square(axes)
        for position, method in enumerate(methods):
            line, colour = own[own[METHOD] == method], canvas.colour(position)
            axes.plot(line[FPR], line[TPR], color=colour, linestyle=_DASHES[position % 4])
            band = line.dropna(subset=CI_LOW)
            axes.fill_between(band[FPR], band[CI_LOW], band[CI_HIGH], color=colour, alpha=0.13, linewidth=0)
            for cell in aucs.loc[(aucs[METHOD] == method) & (aucs[LABEL] == label), "cell"]:
                up = 1.3 * size * (len(methods) - 1 - position)
                axes.annotate(
                    f"AUC {cell}", (1, 0.02), (0, up), "data", "offset points", ha="right", c=colour, size=size
                )
    _legend(figure, [*methods.values()])
    return figure


def decisions(table: pd.DataFrame, methods: dict[str, str]) -> Figure:
    """Net benefit by threshold, beside acting on every case. Acting on none is the line at zero."""
    figure, panels = _by_class(table, "Threshold probability", "Net benefit", gap=0.5)
    for axes, _, own in panels:
        everyone = own.drop_duplicates(THRESHOLD)
        axes.plot(everyone[THRESHOLD], everyone[TREAT_ALL], color=canvas.RULE, linewidth=2.2)
        axes.axhline(0, color=canvas.INK, linewidth=0.6)
        for position, method in enumerate(methods):
            line = own[own[METHOD] == method]
            axes.plot(line[THRESHOLD], line[NET_BENEFIT], c=canvas.colour(position), ls=_DASHES[position % 4])
        top = everyone[TREAT_ALL].max()
        axes.set(xlim=(0, 1), ylim=(-0.15 * top, 1.05 * top))
    _legend(figure, [*methods.values()], {"act on all": (canvas.RULE, 2.2), "act on none": (canvas.INK, 0.6)})
    return figure


def _by_class(
    table: pd.DataFrame, x: str, y: str, gap: float = 0.4
) -> tuple[Figure, list[tuple[Axes, str, pd.DataFrame]]]:
    count = table[LABEL].nunique()
    side, across = (2.7, 1) if count == 1 else (1.55, 4 if count in (4, 7, 8) or count > 9 else 3)
    figure, panels = canvas.panels(count, side, side, across=across, gap=(gap, 0.7))
    found = []
    for index, (axes, (label, own)) in enumerate(zip(panels, table.groupby(LABEL, sort=False), strict=True)):
        axes.set_title(canvas.wrap(str(label), int(14 * side)))
        axes.set(xlabel=x if index + across >= count else "", ylabel="" if index % across else y)
        found.append((axes, str(label), own))
    return figure, found


def calibration(table: pd.DataFrame, methods: dict[str, str], positive: str | None) -> Figure:
    """A dot's area follows its share of the cases. `positive` is the class whose probability is shown, if any."""
    figure, (axes,) = canvas.panels(1, 2.7, 2.7)
    _unit_square(axes)
    for position, method in enumerate(methods):
        own, colour = table[table[METHOD] == method], canvas.colour(position)
        axes.plot(own[PREDICTED], own[OBSERVED], color=colour, linestyle=_DASHES[position % 4], linewidth=1)
        sizes = 4 + 160 * own[SHARE]
        axes.scatter(own[PREDICTED], own[OBSERVED], sizes, color=colour, linewidths=0, clip_on=False)
    axes.set_title(canvas.wrap(positive or "The likeliest class", 38))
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
            runs = line.pivot_table(VALUE, STEP, RUN)
            axes.plot(runs.index, runs.to_numpy(), color=canvas.colour(position), linewidth=0.5, alpha=0.3)
            dots = "o" if len(runs) < 10 else ""
            axes.plot(runs.mean(axis=1), color=canvas.colour(position), marker=dots, markersize=3)
        axes.set_title(canvas.wrap(str(title), 32))
        axes.set_xlabel("Step" if index + across >= count else "")
        axes.set_xlim(left=0)
        if shared_scale:
            axes.set_ylim(0, 1.05 * table[VALUE].max() or 1)
    canvas.legend(figure, [Line2D([], [], color=canvas.colour(index)) for index in range(len(names))], names)
    return figure


def _unit_square(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=canvas.RULE, linewidth=0.8)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])


def _legend(figure: Figure, names: list[str], plain: dict[str, tuple[str, float]] | None = None) -> None:
    """`plain` has further lines' colours and widths."""
    lines = [Line2D([], [], color=canvas.colour(index), linestyle=_DASHES[index % 4]) for index in range(len(names))]
    lines += [Line2D([], [], color=colour, linewidth=width) for colour, width in (plain or {}).values()]
    canvas.legend(figure, lines, [*names, *(plain or {})])
