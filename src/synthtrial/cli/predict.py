"""`synthtrial predict`."""

from pathlib import Path
from typing import Annotated

import typer


def predict(
    model: Annotated[Path, typer.Argument(help="A saved model's folder, such as models/best.")],
    images: Annotated[list[Path], typer.Argument(help="Image or DICOM files, and folders of them.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write: path, label, and p_CLASS for each class.")],
) -> None:
    """Classify images with the model that a study saved."""
    from synthtrial.core.errors import UserError
    from synthtrial.core.files import write_csv
    from synthtrial.core.terminal import console
    from synthtrial.data.walk import walk

    if out.suffix.lower() != ".csv":
        raise UserError(f"--out is {out}, but the predictions are a CSV file. End its name in .csv.")
    files = [file for path in images for file in (walk(path).images.values() if path.is_dir() else [path])]
    if not files:
        raise UserError(f"There are no images in {', '.join(map(str, images))}.")

    from synthtrial.model.loaded import Model

    write_csv(out, Model(model).predict(files))
    console.print(f"Wrote {len(files):,} predictions to {out}. For research: this is not a medical device.")
