"""`synthtrial sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from synthtrial.cli.study import Changes


def sweep(
    axes: Annotated[list[str], typer.Argument(metavar="KEY=A,B,C...", help="Such as gen.seed_size=10,50,270.")],
    changes: Changes = None,
    name: Annotated[str | None, typer.Option(help="Its folder under sweeps/; by default its keys.")] = None,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, help="Points at a time.")] = 1,
) -> None:
    """In a study: run it at every combination of these values, and draw the curves. Goes on after an interruption."""
    from rich.table import Table

    from synthtrial.core import params
    from synthtrial.core.errors import UserError
    from synthtrial.core.terminal import console
    from synthtrial.outputs.methods import METHOD
    from synthtrial.outputs.stats import CI_HIGH, CI_LOW, DELTA, VERDICT

    if not params.PARAMS.exists() or not Path(".dvc").is_dir():
        raise UserError("This folder is not a study. Run the sweep in one that `synthtrial init` made.")
    if name is not None and (Path(name).name != name or name in ("", "..")):
        raise UserError(f"--name is '{name}', but it names one folder under sweeps/. Leave out any slashes.")

    from synthtrial.study.installed import OWN_CODE, note_newer_release, release_of
    from synthtrial.study.presets import parse_settings
    from synthtrial.sweep import conclusions, curves, experiments, galleries, grid
    from synthtrial.sweep.results import Result
    from synthtrial.wording import words

    if release_of(Path(OWN_CODE)).release < (0, 3):
        raise UserError("A sweep reads files that this study's release does not write. Run `synthtrial upgrade` first.")
    note_newer_release()
    fixed = parse_settings(changes or [])
    points = grid.grid(axes, fixed, params.load())
    results = list(map(Result, points, experiments.run_points([fixed | point for point in points], jobs), strict=True))
    out = Path("sweeps", name or "+".join(points[0]))
    experiments.clear(out)
    table = Table(*points[0], "method", "change in points", "verdict")
    for row in curves.write_curves(results, out).fillna({VERDICT: "exploratory"}).to_dict("records"):
        change = words.difference(row[DELTA], row[CI_LOW], row[CI_HIGH])
        table.add_row(*(row[key] for key in points[0]), row[METHOD], change, row[VERDICT])
    galleries.write_galleries(results, out)
    experiments.record(results, fixed, out)
    console.print(table, "These verdicts are not corrected for the number of points.")
    for sentence in conclusions.conclude(results, out):
        console.print(sentence)
    console.print(f"The curves and tables are in {out}.")
