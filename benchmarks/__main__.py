"""Benchmarks of every stage, generator and command, each beside its rival. For Linux; uses a GPU if there is one."""

import argparse
import atexit
import contextlib
import gc
import importlib
import os
import pkgutil
import sys
import tempfile

os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # the usual check would keep forks from using CUDA
os.environ.pop("SYNTHTRIAL_CACHE", None)  # finished jobs would cost nothing

from benchmarks import (
    commands,
    encoders,
    generator_speed,
    interfaces,
    kills,
    quality_speed,
    scaling,
    selection,
    training,
    verdict,
)
from benchmarks.measuring import ROOT, Sheet
from synthtrial.core.exiting import skip_teardown

TIMED = {
    "classifiers": training.classifiers,
    "score": training.score,
    "generators": generator_speed.generators,
    "realism": generator_speed.realism,
    "quality": quality_speed.quality,
    "selection": selection.selection,
    "experiment": verdict.experiment,
    "commands": commands.commands,
    "encoders": encoders.encoders,
    "scaling": scaling.scaling,
}
ON_REAL_IMAGES = {"verdict": verdict.verdict, "release": verdict.release, "interfaces": interfaces.interfaces}
PARTS = TIMED | ON_REAL_IMAGES | {"kills": kills.kills, "dvc": kills.dvc, "ray": kills.ray}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all but the last six")
    parser.add_argument("--size", choices=["small", "large"], default="small")
    options, met = parser.parse_args(), []
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part '{unknown.pop()}'")
    for stage in pkgutil.iter_modules([str(ROOT / "stages")]):  # here, so that no fork pays for imports
        importlib.import_module(f"stages.{stage.name}")
    importlib.import_module("synthtrial.crop.locating")
    gc.freeze()  # as a stage does
    atexit.register(skip_teardown)
    for name in options.parts or TIMED:
        with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch, contextlib.chdir(scratch):
            PARTS[name](sheet := Sheet(f"{name}, {options.size}"), options.size == "large")
        met.append(sheet.show())
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
