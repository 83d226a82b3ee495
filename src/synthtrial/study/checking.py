"""What is checked, and set up, before any work starts."""

import shutil
from pathlib import Path

from synthtrial.core.files import write_json
from synthtrial.study.inputs import link_inputs
from synthtrial.study.installed import note_newer_release
from synthtrial.study.params import Params


def prepare(params: Params, per_generator: list[Path], out: Path) -> None:
    """Link the inputs, and write `params.json`, with every default filled in, and the constant file `passed`."""
    note_newer_release()
    link_inputs(params, Path())
    # DVC leaves the outputs of a generator that was taken off the list, and keeps a copy in its cache.
    for folder in per_generator:
        for output in folder.glob("*/"):
            if output.name not in params.gen.generators:
                shutil.rmtree(output)
    write_json(out / "params.json", params.model_dump(mode="json"))
    (out / "passed").write_text("The parameters are valid.\n")
