"""Each generator's images at each point of a sweep, side by side."""

from pathlib import Path

import numpy as np

from synthtrial.core.columns import IMAGE, LABEL, RUN
from synthtrial.core.files import in_colour, pictured
from synthtrial.outputs.generate import GenerateOutput
from synthtrial.report.charts import canvas
from synthtrial.sweep.grid import label
from synthtrial.sweep.results import Result

ACROSS = 12
NAME = "galleries.png"


def write_galleries(results: list[Result], out: Path) -> None:
    """A row a point and generator, with the first run's first images of each class. None if no point differs."""
    rows = {}
    for result in results:
        for name in result.params["gen"]["generators"]:
            made = GenerateOutput(name)
            drawn = result.table(made.candidates).query(f"{RUN} == 0")
            chosen = drawn.groupby(LABEL).head(max(1, ACROSS // drawn[LABEL].nunique()))
            title = ", ".join([name, *(f"{key}={label(value)}" for key, value in result.point.items())])
            rows[name, title] = np.hstack([*map(pictured, result.array(made.images)[chosen[IMAGE]])])
    if len({(name, row.tobytes()) for (name, _), row in rows.items()}) == len({name for name, _ in rows}):
        return
    (out / ".gitignore").write_text(f"# A synthetic image can copy a patient's.\n{NAME}\n")
    with canvas.style():
        figure, grid = canvas.panels(len(rows), 7.2, 7.2 / ACROSS, across=1, gap=(0, 0.25))
        for axes, ((_, title), row) in zip(grid, rows.items(), strict=True):
            axes.imshow(in_colour(row))
            axes.set_title(canvas.wrap(title, 100, 1), loc="left", pad=3)
            axes.set_axis_off()
        figure.savefig(out / NAME, dpi=130, bbox_inches="tight")
