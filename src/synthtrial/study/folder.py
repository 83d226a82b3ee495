"""Making a study's folder, and bringing it up to the installed release.

A study holds its own copy of the code. DVC can then hash it, a published study runs as it was, and installing
another release changes nothing until `synthtrial upgrade`.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from synthtrial.core import params as files
from synthtrial.core.errors import UserError
from synthtrial.study.inputs import OUTPUTS, link_inputs, watched
from synthtrial.study.params import Params
from synthtrial.study.writing import write_params

PACKAGE = Path(__file__).resolve().parents[1]
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").exists() else PACKAGE.parents[1]
"""Inside a wheel, or else the top of the checkout."""
WORKFLOW = ".github/workflows/review.yml"
CODE = ("dvc.yaml", "stages", "src/synthtrial", WORKFLOW)
TRACKED = (".dvc", ".dvcignore", ".gitignore", ".github", "dvc.yaml", "inputs", "params.yaml", "src", "stages")
GITIGNORE = "\n".join(
    [
        "# Git tracks only what is listed here, so that images and tables put in this folder stay out of it.",
        "/*",
        *(f"!/{name}" for name in (*TRACKED, "dvc.lock", "metrics", "sweeps", "*.md", "*.dvc")),
        "/inputs/*/**",
        "__pycache__/\n",
    ]
)


def require_free(study: Path) -> None:
    if study.exists() and not study.is_dir():
        raise UserError(f"{study} is a file. Name a new folder for the study.")
    if taken := sorted(name for name in {*TRACKED, *OUTPUTS, "dvc.lock"} if (study / name).exists()):
        raise UserError(f"{study} already holds {', '.join(taken)}, and init overwrites nothing. Name a new folder.")


def create(study: Path, params: Params, title: str) -> None:
    watched(params, study)
    study.mkdir(parents=True, exist_ok=True)
    _call(study, "git", "init", "--quiet", "--initial-branch=main")
    _call(study, sys.executable, "-m", "dvc", "init", "--quiet")
    (study / ".dvc" / "config").write_text("[core]\n    analytics = false\n    check_update = false\n")
    (study / ".dvcignore").write_text("__pycache__\n")
    (study / ".gitignore").write_text(GITIGNORE)
    _copy_code(study)
    write_params(params, study / files.PARAMS, title)
    link_inputs(params, study)
    _call(study, "git", "add", "--", *TRACKED)
    known = subprocess.run(["git", "var", "GIT_AUTHOR_IDENT"], cwd=study, capture_output=True).returncode == 0
    author = [] if known else ["-c", "user.name=synthtrial", "-c", "user.email=synthtrial@localhost"]
    _call(study, "git", *author, "commit", "--quiet", "--message", "Start the study", "--", *TRACKED)


def upgrade(study: Path) -> list[str]:
    """Replace the study's code by the installed one, and add new parameters. Returns the files that changed."""
    if not (study / "dvc.yaml").exists() or not (study / "src" / "synthtrial").exists():
        raise UserError(f"{study.resolve()} is not a study. Run this in a folder that `synthtrial init` made.")
    if (study / "pyproject.toml").exists() or (study / "src" / "synthtrial").resolve() == PACKAGE:
        raise UserError("This folder holds the source of synthtrial itself, not a copy that can be upgraded.")
    if edited := _changed(study):
        raise UserError(f"Commit the changes to {', '.join(edited[:3])} first: an upgrade would overwrite them.")
    params = files.validate(files.load(study / files.PARAMS), Params)
    _copy_code(study)
    write_params(params, study / files.PARAMS)
    link_inputs(params, study)
    return _changed(study)


def _copy_code(study: Path) -> None:
    for name in CODE:
        source, target = PACKAGE if name == "src/synthtrial" else PIPELINE / name, study / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.rmtree(target, ignore_errors=True)
            skipped = shutil.ignore_patterns("__pycache__", "pipeline")
            shutil.copytree(source, target, ignore=skipped, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(source, target)


def _changed(study: Path) -> list[str]:
    return [line[3:] for line in _call(study, "git", "status", "--porcelain", "--", *CODE).splitlines()]


def _call(study: Path, *command: str) -> str:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=study, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"`{' '.join(command[:4])}` failed in {study}: {done.stderr.strip()}")
    return done.stdout
