"""`synthtrial init`, `estimate`, `extend` and `upgrade`."""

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
    per_class: Annotated[
        int | None, typer.Option(min=2, help="Train on this many images a class. Test images are not cut.")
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
    from synthtrial.study.forecast import forecast

    folder.require_free(directory)
    if labels and not data:
        raise UserError("--labels describes the images of --data. Give both.")
    name = study or (PHANTOM if data in (None, PHANTOM) else None)
    preset = presets.load_study(name) if name else None
    if preset and minutes:
        raise UserError(f"The study '{name}' has steps of its own, so --minutes would be ignored. Leave one out.")
    source, own = data or (preset or {}).get("source", PHANTOM), presets.parse_changes(changes or [])
    if preset and per_class:
        own = presets.merge({"split": {"train_cap": per_class}}, own, drop=False)
    with tempfile.TemporaryDirectory() as scratch:
        downloads, minutes = Path(scratch, "downloads"), minutes or budget.MINUTES
        seen = None if source == PHANTOM else survey(source, labels, given=own.get("data"), downloads=downloads)
        if seen and not preset:
            plan = budget.within(
                minutes, seen, per_class, lambda recipe: presets.choose({"params": recipe}, seen, own, paper=paper)
            )
            params = plan.params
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
        console.print(forecast(plan, 60 * minutes))
    console.print(f"Read params.yaml, then run:\n\n  cd {shlex.quote(str(directory))} && dvc repro", soft_wrap=True)


def estimate() -> None:
    """In a study: time a few steps of each network, and say how long a run from scratch would take on this machine."""
    from rich.table import Table

    from synthtrial.core import params as files
    from synthtrial.core.cache import cache_dir
    from synthtrial.core.terminal import console

    _require_study()

    from synthtrial.compute import hardware
    from synthtrial.data.survey import survey
    from synthtrial.study import cost
    from synthtrial.study.forecast import duration
    from synthtrial.study.params import Params

    params = files.validate(files.load(), Params)
    seen = survey(params.data.source, given=params.data.model_dump(), downloads=cache_dir() / "downloads")
    parts = cost.estimate(params, seen)
    table = Table("Part", "Time")
    for part, seconds in (parts | {"In all": sum(parts.values())}).items():
        table.add_row(part, duration(seconds))
    console.print(
        table, f"For {hardware.workers()} jobs at a time on {hardware.device()}, with no finished job reused."
    )


def extend(most_runs: Annotated[int, typer.Option(min=2, help="Stop before the runs would pass this.")] = 200) -> None:
    """In a study: double the runs until the verdict is decided or more cannot help. Finished work is kept."""
    from synthtrial.core.terminal import console

    _require_study()

    from synthtrial.study import extending

    console.print(f"\n{extending.extend(most_runs)}", style="bold")


def _require_study() -> None:
    from synthtrial.core.errors import UserError
    from synthtrial.core.params import PARAMS
    from synthtrial.study.installed import note_newer_release

    if not PARAMS.exists():
        raise UserError("This folder is not a study. Run the command in one that `synthtrial init` made.")
    note_newer_release()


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
