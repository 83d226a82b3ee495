"""Confusion matrices, the PCA plot, the gallery as one picture, and heat maps."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from synthtrial.core.columns import LABEL, PREDICTION, SOURCE
from synthtrial.core.files import in_colour, pictured
from synthtrial.outputs.methods import METHOD
from synthtrial.outputs.select import SHARE
from synthtrial.outputs.verify import X, Y
from synthtrial.report.blocks import Group
from synthtrial.report.charts import canvas


def confusion(table: pd.DataFrame, methods: dict[str, str], classes: list[str]) -> Figure:
    """A panel a method. Each row shows where the cases of one true class went, in per cent."""
    side, many = max(1.5, 0.25 * len(classes)), len(classes) > 2
    figure, panels = canvas.panels(len(methods), side, side, gap=(0.25, 0))
    for index, (axes, method) in enumerate(zip(panels, methods, strict=True)):
        shares = table[table[METHOD] == method].pivot_table(SHARE, LABEL, PREDICTION)[classes]
        shares = shares.loc[[name for name in classes if name in shares.index]]
        axes.pcolormesh(shares.to_numpy(), cmap="Blues", vmin=0, vmax=1.1, edgecolors="white", linewidth=0.8)
        for (row, column), share in np.ndenumerate(shares.to_numpy()):
            if share or not many:
                text = f"{100 * share:.0f}" if share >= 0.005 or not share else "<1"
                colour, size = "white" if share > 0.6 else canvas.INK, 7.5 if many else 10
                axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=size)
        columns = [canvas.wrap(name, 26, 1) if many else canvas.wrap(name, 12, 3) for name in classes]
        axes.set_xticks(np.arange(len(classes)) + 0.5, columns, rotation=90 * many)
        rows = (
            [] if index else [canvas.wrap(name, 26, 1) if many else canvas.wrap(name, 14, 3) for name in shares.index]
        )
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
        axes.set(ylim=(len(shares), 0), xlabel="Predicted", ylabel="" if index else "True class")
        axes.set_title(canvas.wrap(methods[method], int(15 * side), 3))
        axes.tick_params(length=0, labelcolor=canvas.INK)
        axes.spines[:].set_visible(False)
    return figure


def matrix(shares: pd.DataFrame) -> Figure:
    """A square table of shares, in per cent."""
    side, names = max(1.5, 0.45 * len(shares)), [canvas.wrap(name, 26, 1) for name in shares.index]
    figure, (axes,) = canvas.panels(1, side, side)
    axes.pcolormesh(shares.to_numpy(), cmap="Blues", vmax=2 - shares.min().min() + 1e-3, edgecolors="white")
    for (row, column), share in np.ndenumerate(shares.to_numpy()):
        axes.text(column + 0.5, row + 0.5, f"{100 * share:.1f}", ha="center", va="center")
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90)
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.set_ylim(len(names), 0)
    axes.tick_params(length=0, labelcolor=canvas.INK)
    axes.spines[:].set_visible(False)
    return figure


def pca(table: pd.DataFrame, classes: list[str]) -> Figure:
    """A panel a class, all on the same axes, over the other classes' real images in grey."""
    count = table[LABEL].nunique()
    side, across = (2.2, 2) if count < 3 else (1.65, 4 if count in (4, 7, 8) or count > 9 else 3)
    figure, panels = canvas.panels(count, side, side, across=across, gap=(0.25, 0.45))
    looks = {"real": (canvas.REAL, "o"), "synthetic": (canvas.SYNTHETIC, "^"), "other classes": (canvas.RULE, "o")}
    for index, (axes, (label, own)) in enumerate(zip(panels, table.groupby(LABEL), strict=True)):
        others = table[(table[LABEL] != label) & (table[SOURCE] == "real")]
        for source, dots in [("other classes", others), *own.groupby(SOURCE)]:
            colour, marker = looks[str(source)]
            axes.plot(dots[X], dots[Y], marker, color=colour, markersize=3.6, markeredgewidth=0, alpha=0.75)
        axes.update_datalim(table[[X, Y]].to_numpy())
        axes.set(xticks=[], yticks=[], title=canvas.wrap(classes[own[LABEL].iloc[0]], int(14 * side)))
        axes.set_xlabel("First component" if index + across >= count else "")
        axes.set_ylabel("" if index % across else "Second component")
    handles = [Line2D([], [], color=colour, marker=marker, linestyle="") for colour, marker in looks.values()]
    canvas.legend(figure, handles, list(looks), below=0.25)
    return figure


def gallery(names: list[str], halves: list[tuple[Group, Group]], across: int, title: str) -> Figure:
    """A row a class: real images on the left, synthetic ones on the right."""
    step, right = 1.04, 1.04 * across + 0.3
    width, height = right + step * across, step * len(halves)
    figure, (axes,) = canvas.panels(1, 0.62 * width, 0.62 * height)
    for row, (name, pair) in enumerate(zip(names, halves, strict=True)):
        top = row * step
        axes.text(-0.12, top + 0.5, canvas.wrap(name, 18, 3), ha="right", va="center")
        for start, group in zip((0, right), pair, strict=True):
            for column, image in enumerate(group.images):
                left = start + column * step
                axes.imshow(in_colour(pictured(image)), extent=(left, left + 1, top + 1, top))
            if not group.images:
                axes.text(start, top + 0.5, group.note, va="center", color=canvas.GREY)
    for start, text in ((0, "Real"), (right, title)):
        axes.text(start, -0.12, text, weight="bold", size=10)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure


def heat_maps(rows: dict[str, list[tuple[str, np.ndarray, np.ndarray]]]) -> Figure:
    """Under each title, its cases side by side: their words, the image, and the image under its heat map."""
    step, block = 1.06, 2.85
    width, height = step * max(map(len, rows.values())), block * len(rows) - 0.1
    figure, (axes,) = canvas.panels(1, 1.1 * width, 1.1 * height)
    for row, (title, cases) in enumerate(rows.items()):
        top = row * block + 0.65
        axes.text(0, top - 0.5, title, weight="bold", size=10)
        for column, (text, image, heat) in enumerate(cases):
            left = column * step
            axes.text(left, top - 0.05, text, size=7, va="bottom", linespacing=1.05)
            opacity = 0.2 + 0.45 * heat[..., None] / 255
            overlay = (1 - opacity) * image.mean(-1, keepdims=True) / 255 + opacity * colormaps["turbo"](heat)[..., :3]
            for down, picture in ((top, in_colour(image)), (top + 1.03, overlay)):
                axes.imshow(picture, extent=(left, left + 1, down + 1, down), interpolation="none")
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure
