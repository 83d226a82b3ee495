"""What is checked, and set up, before any work starts."""

import shutil
from pathlib import Path

from synthtrial.outputs.checks import ChecksOutput
from synthtrial.outputs.generate import GENERATED
from synthtrial.outputs.train import SYNTHETIC_ARMS
from synthtrial.outputs.verify import VERIFIED
from synthtrial.study.inputs import link_inputs
from synthtrial.study.installed import note_newer_release
from synthtrial.study.params import Params


def prepare(params: Params) -> None:
    """Link the inputs, and save the parameters with every default filled in."""
    note_newer_release()
    link_inputs(params, Path())
    # DVC leaves the outputs of a generator that was taken off the list, and keeps a copy in its cache.
    for folder in (GENERATED, VERIFIED, SYNTHETIC_ARMS):
        for output in folder.glob("*/"):
            if output.name not in params.gen.generators:
                shutil.rmtree(output)
    out = ChecksOutput()
    out.params.save(params.model_dump(mode="json"))
    out.params_passed.save("The parameters are valid.")
