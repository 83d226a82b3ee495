"""Bringing a study up to the installed release, without changing what its parameters mean."""

import json
import sys
from functools import reduce
from pathlib import Path

from packaging.version import Version

from synthtrial.core import params as files
from synthtrial.core.errors import UserError
from synthtrial.core.requirements import REQUIREMENTS
from synthtrial.gen.registry import REMOVED
from synthtrial.study.folder import CODE, call, install
from synthtrial.study.installed import OWN_CODE, PACKAGE, release_of
from synthtrial.study.params import Params
from synthtrial.study.writing import editor

RESOLVE = (
    "import sys; sys.path.insert(0, 'src');"
    "from synthtrial.core.params import load; from synthtrial.study.params import Params;"
    "print(Params(**load()).model_dump_json())"
)
"""Prints a study's parameters with its own release's defaults. Every release keeps these two names."""
FAULTY_DEFAULTS = (
    ("0.3.0", "train.recipe.augmentation.mirror", True, "mirroring destroys a label that depends on the side"),
    ("0.3.0", "verify.recipe.augmentation.mirror", True, "mirroring destroys a label that depends on the side"),
)
"""The release that mended a default, its key, the old value and its fault. Only these follow a new default."""


def upgrade(study: Path) -> tuple[list[str], list[str]]:
    """Replace the study's code by the installed one. Returns the files that changed, and what the user should know."""
    if not (study / "dvc.yaml").exists() or not (study / OWN_CODE).exists():
        raise UserError(f"{study.resolve()} is not a study. Run this in a folder that `synthtrial init` made.")
    if (study / "pyproject.toml").exists() or (study / OWN_CODE).resolve() == PACKAGE:
        raise UserError("This folder holds the source of synthtrial itself, not a copy that can be upgraded.")
    if edited := _changed(study):
        raise UserError(f"Commit the changes to {', '.join(edited[:3])} first: an upgrade would overwrite them.")
    if (own := release_of(study / OWN_CODE)) > (installed := release_of(PACKAGE)):
        raise UserError(f"The study has release {own}, and the installed one is older: {installed}. Update synthtrial.")
    files.load(study / files.PARAMS)  # names a broken file more clearly than the study's own code would
    meant = json.loads(call(study, sys.executable, "-B", "-c", RESOLVE, doing="Reading params.yaml").splitlines()[-1])
    yaml, notes = editor(), []
    written = yaml.load(study / files.PARAMS)
    for mended, key, old, fault in FAULTY_DEFAULTS:
        *sections, last = key.split(".")
        trees = [reduce(lambda tree, name: tree.get(name, {}), sections, whole) for whole in (meant, written)]
        if own < Version(mended) and trees[0].get(last) == old:
            for tree in trees:
                tree.pop(last, None)
            notes.append(f"{key} was {json.dumps(old)} and now has the new default, because {fault}.")
    for name, entry in meant["gen"]["generators"].items():
        if entry["method"] in REMOVED:
            meant["gen"]["generators"][name] = written["gen"]["generators"][name] = new = _successor(entry)
            notes.append(
                f"gen.generators.{name} is now {json.dumps(new)}, because the method '{entry['method']}' has been "
                "removed. This is another generator, so its results will differ. See docs/generators.md."
            )
    params = files.validate(meant, Params)
    yaml.dump(written, study / files.PARAMS)
    install(study, params)
    ignored = study / ".gitignore"
    if ignored.exists() and f"!/{REQUIREMENTS}" not in (lines := ignored.read_text().splitlines()):
        ignored.write_text("\n".join([*lines, f"!/{REQUIREMENTS}\n"]))
    return _changed(study), notes


def _successor(entry: dict[str, object]) -> dict[str, object]:
    varied = {"mode": "redraw", "strength": entry["variation"]} if entry.get("variation") else {"mode": "noise"}
    counted = {"count": entry["count"]} if entry.get("count") else {}
    return {"method": REMOVED[str(entry["method"])], **varied, **counted}


def _changed(study: Path) -> list[str]:
    return [line[3:] for line in call(study, "git", "status", "--porcelain", "--", *CODE).splitlines()]
