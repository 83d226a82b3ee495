"""`synthtrial sweep`."""

from pathlib import Path
from typing import Annotated

import typer


def sweep(
    axes: Annotated[list[str], typer.Argument(metavar="KEY=A,B,C...", help="Such as gen.seed_size=10,50,270.")],
) -> None:
    """In a study: run it at every combination of these values, and draw the curves. Goes on after an interruption."""
    from rich.table import Table

    from synthtrial.core import params
    from synthtrial.core.errors import UserError
    from synthtrial.core.terminal import console

    if not params.PARAMS.exists() or not Path(".dvc").is_dir():
        raise UserError("This folder is not a study. Run the sweep in one that `synthtrial init` made.")

    from synthtrial.report import words
    from synthtrial.sweep import curves, experiments, grid

    points = grid.grid(axes, params.load())
    names = experiments.run_points(points)
    scores, comparisons = (
        [experiments.read_table(name, table) for name in names] for table in ("scores", "comparisons")
    )
    out = Path("sweeps", "+".join(points[0]))
    changes = curves.write_curves(points, scores, comparisons, params.read("stats.metric", str), out)
    table = Table(*points[0], "method", "change in points", "verdict")
    for row in changes.fillna({"verdict": "exploratory"}).to_dict("records"):
        change = f"{100 * row['delta']:+.1f} ({100 * row['ci_low']:+.1f} to {100 * row['ci_high']:+.1f})"
        table.add_row(*(row[key] for key in points[0]), words.method(row["method"]), change, row["verdict"])
    console.print(table)
    console.print(f"The curves and tables are in {out}. Verdicts are not corrected for the number of points.")
