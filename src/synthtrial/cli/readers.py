"""`synthtrial readers`: a blinded real-or-synthetic test, as one offline page."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from synthtrial.cli.export import WHICH_GENERATOR, generator_of


def readers(
    directory: Annotated[Path, Argument(metavar="DIR", help="A new folder, which gets the page.")],
    count: Annotated[int, Option(min=2, help="Real images, and as many synthetic ones.")] = 50,
    generator: Annotated[str | None, WHICH_GENERATOR] = None,
    drawn_at: Annotated[
        int | None, Option(min=4, metavar="SIDE", help="The side that the generator draws at, if it has no `size`.")
    ] = None,
) -> None:
    """In a study that has run: write a page on which clinicians judge real against synthetic images, blind."""
    from synthtrial.core.errors import UserError
    from synthtrial.core.files import open_images
    from synthtrial.core.seeds import seed_for
    from synthtrial.core.terminal import console
    from synthtrial.model.inputs import require_empty
    from synthtrial.outputs.checks import ChecksOutput
    from synthtrial.outputs.crop import CropOutput
    from synthtrial.outputs.readers import ReadersFolder
    from synthtrial.outputs.split import SplitOutput
    from synthtrial.outputs.verify import VerifyOutput

    require_empty(directory)
    name, options = generator_of(generator)
    made, crops, returned = VerifyOutput(name), CropOutput().images, ReadersFolder()
    if not made.nearest.path.exists():
        raise UserError(f"The images of '{name}' have not been verified yet. Run `dvc repro` first.")
    if directory.resolve().is_relative_to(returned.folder.resolve()):
        raise UserError(f"{returned.folder} holds the answers' key, which readers must not get. Name another folder.")

    from synthtrial.readers.choosing import choose, shown
    from synthtrial.readers.page import render
    from synthtrial.report.params import ReportParams

    params, classes = ChecksOutput().params.load(), SplitOutput().classes.load()
    seed, names = seed_for(params["seed"], "readers", name), ReportParams(**params["report"]).names_of(classes)
    key = choose(made, crops, classes, count, drawn_at or options.get("size"), seed)
    test, page = f"{seed_for(key):08x}", directory / "index.html"
    images = shown(key, open_images(crops), open_images(made.generated.images))
    returned.create()
    returned.key(test).save(key)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / ".gitignore").write_text("*\n")  # the page holds patients' images
    page.write_text(render(test, [*names.values()], images), encoding="utf-8")

    each = len(images) // 2
    console.print(
        f"Wrote {page}, with {each} real images and {each} from {name}{'; there are no more' * (each < count)}."
    )
    if key.drawn_at < key.side:
        console.print(f"The real ones were passed through {key.drawn_at} px, at which the synthetic ones were drawn.")
    console.print(
        "It holds patients' images, so give it only to people who may see them. Three readers or more are best."
    )
    console.print(f"Put the files that they return in {returned.folder}/, and run `dvc repro`.")
    console.print(f"Keep {returned.key(test).path} from them, and commit it: it says which image is which.")
