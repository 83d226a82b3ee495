"""`synthtrial init`, `synthtrial estimate` and `synthtrial upgrade`."""

from pathlib import Path
from typing import Annotated

import typer

Changes = Annotated[
    list[str] | None, typer.Option("--set", "-S", metavar="KEY=VALUE", help="Set a parameter; may be repeated.")
]


def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The new study's folder.")],
    study: Annotated[
        str | None,
        typer.Option(
            help="phantom, chest-xray, chest-selection, vae-interpolation, idecomp, glaucoma or glaucoma-curve."
        ),
    ] = None,
    data: Annotated[str | None, typer.Option(help="A folder, archive, table, .npz or a public set's name.")] = None,
    labels: Annotated[str | None, typer.Option(help="A table of labels for those images.")] = None,
    paper: Annotated[bool, typer.Option("--paper", help="The study at its paper's own size, for a GPU.")] = False,
    minutes: Annotated[
        float | None, typer.Option(min=1, help="The time that the study may take on this machine; 20 by default.")
    ] = None,
    changes: Changes = None,
) -> None:
    """Make a new study, with git and DVC ready. Without --data or --study, it is of the drawn phantom."""
    import contextlib
    import shlex
    import shutil
    import tempfile

    from synthtrial.core.cache import cache_dir
    from synthtrial.core.errors import UserError
    from synthtrial.core.terminal import console
    from synthtrial.data.params import PHANTOM
    from synthtrial.data.survey import survey
    from synthtrial.study import budget, folder, presets

    folder.require_free(directory)
    if labels and not data:
        raise UserError("--labels describes the images of --data. Give both.")
    name = study or (PHANTOM if data in (None, PHANTOM) else None)
    preset = presets.load_study(name) if name else None
    if preset and minutes:
        raise UserError(f"The study '{name}' has steps of its own, so --minutes would be ignored. Leave one out.")
    source, own = data or (preset or {}).get("source", PHANTOM), presets.parse_changes(changes or [])
    with tempfile.TemporaryDirectory() as scratch:
        downloads = Path(scratch, "downloads")
        seen = None if source == PHANTOM else survey(source, labels, given=own.get("data"), downloads=downloads)
        if seen and not preset:
            params, seconds = budget.within(
                minutes or budget.MINUTES,
                seen,
                lambda recipe: presets.choose({"params": recipe}, seen, own, paper=paper),
            )
        else:
            params = presets.choose(preset or {}, seen, own, paper=paper)
        folder.create(directory, params, preset["title"] if preset else "Do synthetic images give a better classifier?")
        if downloads.exists():
            with contextlib.chdir(directory):
                shutil.move(downloads, cache_dir() / "downloads")
    if seen:
        counts = ", ".join(f"{count:,} {label}" for label, count in seen.classes.items())
        console.print(f"Found {counts}; {'with' if seen.test_images else 'without'} a given test set.")
    else:
        console.print("The images of this study are drawn by a program.")
    if not preset:
        steps, side = params.train.recipe.steps, next(iter(params.train.models.values())).size or params.crop.size
        console.print(f"With {steps:,} steps at {side} px, the study should take about {_duration(seconds)} here.")
    console.print(f"Read params.yaml, then run:\n\n  cd {shlex.quote(str(directory))} && dvc repro", soft_wrap=True)


def estimate() -> None:
    """In a study: time a few steps of each network, and say how long a run from scratch would take on this machine."""
    from rich.table import Table

    from synthtrial.core import params as files
    from synthtrial.core.cache import cache_dir
    from synthtrial.core.errors import UserError
    from synthtrial.core.terminal import console

    if not files.PARAMS.exists():
        raise UserError("This folder is not a study. Run the command in one that `synthtrial init` made.")

    from synthtrial.compute import hardware
    from synthtrial.data.params import PHANTOM
    from synthtrial.data.survey import survey
    from synthtrial.study import cost
    from synthtrial.study.installed import note_newer_release
    from synthtrial.study.params import Params

    note_newer_release()
    params = files.validate(files.load(), Params)
    data, downloads = params.data, cache_dir() / "downloads"
    seen = None if data.source == PHANTOM else survey(data.source, given=data.model_dump(), downloads=downloads)
    parts = cost.estimate(params, cost.Sizes.of(params, seen))
    table = Table("Part", "Time")
    for part, seconds in (parts | {"In all": sum(parts.values())}).items():
        table.add_row(part, _duration(seconds))
    console.print(
        table, f"For {hardware.workers()} jobs at a time on {hardware.device()}, with no finished job reused."
    )


def _duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 7200
        else f"{seconds / 3600:.1f} h"
    )


def upgrade(directory: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")] = Path()) -> None:
    """Give a study the installed release's code. `dvc repro` then runs only the stages whose code changed."""
    from synthtrial.core.terminal import console
    from synthtrial.study import upgrading

    changed, notes = upgrading.upgrade(directory)
    for note in notes:
        console.print(note, soft_wrap=True)
    console.print(
        f"{len(changed)} files changed. Run `dvc repro`, then commit."
        if changed
        else "The study has this release's code."
    )
