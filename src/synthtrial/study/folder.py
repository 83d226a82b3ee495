"""Making a study's folder.

A study holds its own copy of the code. DVC can then hash it, a published study runs as it was, and installing
another release changes nothing until `synthtrial upgrade`.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from synthtrial.core import params as files
from synthtrial.core.errors import UserError
from synthtrial.core.requirements import REQUIREMENTS, pin
from synthtrial.study.encoders import local_weights
from synthtrial.study.inputs import OUTPUTS, link_inputs, watched
from synthtrial.study.installed import OWN_CODE, PACKAGE, PIPELINE
from synthtrial.study.params import Params
from synthtrial.study.writing import write_params

WORKFLOW = ".github/workflows/review.yml"
CODE = ("dvc.yaml", "stages", OWN_CODE, WORKFLOW)
TRACKED = (
    *(".dvc", ".dvcignore", ".gitignore", ".github", "dvc.yaml", "inputs", "src", "stages"),
    *(files.PARAMS.name, REQUIREMENTS.name),
)
GITIGNORE = "\n".join(
    [
        "# Git tracks only what is listed here, so that images and tables put in this folder stay out of it.",
        "/*",
        *(f"!/{name}" for name in (*TRACKED, "dvc.lock", "metrics", "sweeps", "*.md", "*.dvc")),
        "/inputs/*/**",
        "!/inputs/weights.*/*",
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
    local_weights(params, study)
    study.mkdir(parents=True, exist_ok=True)
    call(study, "git", "init", "--quiet", "--initial-branch=main")
    call(study, sys.executable, "-m", "dvc", "init", "--quiet")
    (study / ".dvc" / "config").write_text("[core]\n    analytics = false\n    check_update = false\n")
    (study / ".dvcignore").write_text("__pycache__\n")
    (study / ".gitignore").write_text(GITIGNORE)
    install(study, params, title)
    call(study, "git", "add", "--", *TRACKED)
    known = subprocess.run(["git", "var", "GIT_AUTHOR_IDENT"], cwd=study, capture_output=True).returncode == 0
    author = [] if known else ["-c", "user.name=synthtrial", "-c", "user.email=synthtrial@localhost"]
    call(study, "git", *author, "commit", "--quiet", "--message", "Start the study", "--", *TRACKED)


def install(study: Path, params: Params, title: str = "") -> None:
    """Copy the installed code, and write the files that go with it."""
    for name in CODE:
        source, target = PACKAGE if name == OWN_CODE else PIPELINE / name, study / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.rmtree(target, ignore_errors=True)
            skipped = shutil.ignore_patterns("__pycache__", "pipeline")
            shutil.copytree(source, target, ignore=skipped, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(source, target)
    write_params(params, study / files.PARAMS, title)
    link_inputs(params, study)
    project = tomllib.loads((PIPELINE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pin(project["dependencies"], study / REQUIREMENTS)


def call(study: Path, *command: str, doing: str = "") -> str:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=study, env=environment, capture_output=True, text=True)
    if done.returncode:
        said = re.sub(r"Traceback .*\n(  .*\n)+", "", done.stderr)
        raise UserError(f"{doing or ' '.join(command[:4])} failed in {study.resolve()}: {said.strip()}")
    return done.stdout
