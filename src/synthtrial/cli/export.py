"""`synthtrial export images` and `synthtrial export onnx`."""

from pathlib import Path
from typing import Annotated, Any

import typer

WHICH_GENERATOR = typer.Option(help="Its name in gen.generators; the first by default.")


def generator_of(given: str | None) -> tuple[str, dict[str, Any]]:
    """The name and options of one of the generators of the study in this folder, which must have run."""
    from synthtrial.core.errors import UserError, nearest
    from synthtrial.outputs.checks import ChecksOutput
    from synthtrial.outputs.generate import GENERATED

    if not GENERATED.is_dir():
        raise UserError("This folder has no generator. Run the command in a study, after `dvc repro` or `dvc pull`.")
    known = ChecksOutput().params.load()["gen"]["generators"]
    name = given or next(iter(known), "")
    if name not in known:
        hint = f"; did you mean '{nearest(name, known)}'?" if known else "."
        raise UserError(f"The study has no generator '{name}'{hint}")
    return name, known[name]


def images(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, which gets one folder a class.")],
    count: Annotated[int, typer.Option(min=1, help="Images a class.")],
    generator: Annotated[str | None, WHICH_GENERATOR] = None,
) -> None:
    """In a study that has run: write new synthetic images, without those that are flagged as copies of real ones."""
    from synthtrial.core.errors import UserError
    from synthtrial.core.terminal import console
    from synthtrial.model.inputs import require_empty
    from synthtrial.outputs.verify import VerifyOutput

    require_empty(directory)
    name, given = generator_of(generator)

    from synthtrial.core import params
    from synthtrial.export.drawing import Drawer
    from synthtrial.export.images import export_images
    from synthtrial.gen.registry import GENERATORS, AnyOptions
    from synthtrial.outputs.checks import ChecksOutput
    from synthtrial.outputs.crop import CropOutput
    from synthtrial.outputs.decompose import DecomposeOutput

    options, made = params.validate(given, AnyOptions), VerifyOutput(name)
    if GENERATORS[options.method].hands_over:
        raise UserError(f"The images of '{name}' were made elsewhere, so no more can be drawn.")
    drawer = Drawer.of_study(DecomposeOutput().design(), CropOutput().images, options, made.generated)
    copies = export_images(drawer, count, ChecksOutput().params.load()["seed"], directory)
    console.print(f"Wrote {count:,} images a class to {directory}; {copies:,} candidates were flagged as copies.")
    if made.overall.path.exists() and (leak := made.overall.load().membership) and leak.gives_away:
        console.print(
            f"Even without copies, this generator's images may tell which patients it saw: membership inference had an "
            f"AUC of {leak.auc.value:.2f}, where chance is 0.5. Treat them as patient images."
        )


def onnx(
    model: Annotated[Path, typer.Argument(help="A saved model's folder, such as models/best.")],
    file: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
) -> None:
    """Write a saved model as ONNX. It takes images that are already decoded and cropped."""
    from synthtrial.core.errors import UserError
    from synthtrial.core.terminal import console
    from synthtrial.model.manifest import read_manifest

    saved = read_manifest(model)
    if file.suffix != ".onnx":
        raise UserError(f"End the name of {file} in .onnx.")

    from synthtrial.export.onnx import export_onnx

    export_onnx(model, file)
    console.print(
        f"Wrote {file}. It takes crops as (count, {saved.channels}, {saved.size}, {saved.size}), from 0 to 1."
    )
