"""`synthtrial init` and `synthtrial upgrade`."""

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
    changes: Changes = None,
) -> None:
    """Make a new study, with git and DVC ready. Without --data or --study, it is of the drawn phantom."""
    import contextlib
    import shlex
    import shutil
    import tempfile

    from synthtrial.compute import hardware
    from synthtrial.core.cache import cache_dir
    from synthtrial.core.errors import UserError
    from synthtrial.core.terminal import console
    from synthtrial.data.params import PHANTOM
    from synthtrial.data.survey import survey
    from synthtrial.study import folder, presets

    folder.require_free(directory)
    if labels and not data:
        raise UserError("--labels describes the images of --data. Give both.")
    name = study or (PHANTOM if data in (None, PHANTOM) else None)
    preset = presets.load_study(name) if name else None
    source, own = data or (preset or {}).get("source", PHANTOM), presets.parse_changes(changes or [])
    with tempfile.TemporaryDirectory() as scratch:
        downloads = Path(scratch, "downloads")
        seen = None if source == PHANTOM else survey(source, labels, given=own.get("data"), downloads=downloads)
        params = presets.choose(preset, seen, own, paper=paper, gpu=hardware.device().type == "cuda")
        folder.create(directory, params, preset["title"] if preset else "Do synthetic images give a better classifier?")
        if downloads.exists():
            with contextlib.chdir(directory):
                shutil.move(downloads, cache_dir() / "downloads")
    if seen:
        counts = ", ".join(f"{count:,} {label}" for label, count in seen.classes.items())
        console.print(f"Found {counts}; {'with' if seen.has_test else 'without'} a given test set.")
    else:
        console.print("The images of this study are drawn by a program.")
    console.print(f"Read params.yaml, then run:\n\n  cd {shlex.quote(str(directory))} && dvc repro", soft_wrap=True)


def upgrade(directory: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")] = Path()) -> None:
    """Give a study the installed release's code. `dvc repro` then runs only the stages whose code changed."""
    from synthtrial.core.terminal import console
    from synthtrial.study import folder

    changed = folder.upgrade(directory)
    console.print(
        f"{len(changed)} files changed. Run `dvc repro`, then commit."
        if changed
        else "The study has this release's code."
    )
