"""Running a sweep's points through DVC's queue, and reading their results."""

import hashlib
import io
import json
import subprocess
import sys
from pathlib import Path

import dvc.api
import pandas as pd
from dvc.repo import Repo

from synthtrial.core.errors import UserError
from synthtrial.sweep.grid import Point

STATE = ("params.yaml", "dvc.yaml", "stages/*.py", "src/**/*.py")


def run_points(points: list[Point]) -> list[str]:
    """Run the points that have no experiment yet, and return each point's experiment."""
    state = _state()
    names = [f"sweep-{hashlib.sha256(f'{state}{point}'.encode()).hexdigest()[:10]}" for point in points]
    finished, waiting = _finished(), _in_queue()
    missing = {name: point for name, point in zip(names, points, strict=True) if name not in finished}
    if stale := [name for name in missing if name in waiting]:  # left by an interruption or a failure
        _dvc("queue", "remove", *stale)
    for name, point in missing.items():
        changes = (f"--set-param=++{key}={json.dumps(value)}" for key, value in point.items())
        _dvc("exp", "run", "--queue", "--name", name, *changes)
    if missing:
        _dvc("exp", "run", "--run-all")
    if failed := sorted(set(missing) - _finished()):
        raise UserError(
            f"The point {missing[failed[0]]} failed; `dvc queue logs {failed[0]}` says why. "
            "The same command goes on with the points that are left."
        )
    return names


def read_table(experiment: str, name: str) -> pd.DataFrame:
    """One of the tables that `stat_test` wrote in an experiment, for the test set."""
    content = dvc.api.read(f"data/stats/{name}.parquet", rev=experiment, mode="rb")
    return pd.read_parquet(io.BytesIO(content)).query("role == 'test'").drop(columns="role")


def _state() -> str:
    """A hash of all that a point starts from, so that a finished experiment is reused only while it is current."""
    digest = hashlib.sha256()
    for file in sorted(file for pattern in STATE for file in Path().glob(pattern)):
        digest.update(file.read_bytes())
    with Repo() as repo:  # DVC remembers the hashes of unchanged files
        inputs = {dep.def_path: dep for stage in repo.index.stages for dep in stage.deps}
        hashes = [
            str(dep.get_hash()) for path, dep in sorted(inputs.items()) if path.startswith("inputs/") and dep.exists
        ]
    return digest.hexdigest() + "".join(hashes)


def _finished() -> set[str]:
    with Repo() as repo:
        return {name for found in repo.experiments.ls(all_commits=True).values() for name, _ in found}


def _in_queue() -> set[str]:
    with Repo() as repo:
        return {task["name"] for task in repo.experiments.celery_queue.status()}


def _dvc(*arguments: str) -> None:
    if subprocess.run([sys.executable, "-m", "dvc", *arguments]).returncode:
        raise UserError(f"`dvc {' '.join(arguments)}` failed. The same sweep goes on from here once that is mended.")
