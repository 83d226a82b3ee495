"""Running a sweep's points through DVC's queue."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
from dvc.lock import LockError
from dvc.repo import Repo

from synthtrial.core.errors import UserError
from synthtrial.core.files import write_csv
from synthtrial.sweep.grid import Point, label
from synthtrial.sweep.queue import in_queue
from synthtrial.sweep.results import Result, joined

STATE = ("params.yaml", "dvc.yaml", "stages/*.py", "src/**/*.py")
WRITTEN = ("curves", "members", "selectors", "quality", "galleries", "chosen", "chosen-comparisons", "planning")


def run_points(points: list[Point], jobs: int) -> list[str]:
    """Run the points that have no experiment yet, as far as the verdict, and return each point's experiment."""
    state = _state()
    names = [f"sweep-{hashlib.sha256(f'{state}{sorted(point.items())}'.encode()).hexdigest()[:10]}" for point in points]
    under_way, ended = in_queue()
    finished = _finished()  # afterwards, so that a point that ends just now is not queued again
    missing = {name: point for name, point in zip(names, points, strict=True) if name not in finished}
    if stale := [name for name in missing if name in ended]:
        _dvc("queue", "remove", *stale)
    for name in [name for name in missing if name not in under_way]:
        changes = (f"~{key}" if value == "drop" else f"++{key}={_flow(value)}" for key, value in missing[name].items())
        _dvc("exp", "run", "--queue", "--name", name, *(f"--set-param={change}" for change in changes), "stat_test")
    if missing:
        _dvc("exp", "run", "--run-all", "--jobs", str(jobs))
    if failed := sorted(set(missing) - _finished()):
        raise UserError(
            f"The point {missing[failed[0]]} failed; `dvc queue logs {failed[0]}` says why. "
            "The same command goes on with the points that are left."
        )
    return names


def clear(out: Path) -> None:
    """Remove what an earlier sweep of this name wrote, since this one may not write it all again."""
    for file in [file for file in out.glob("*") if file.stem in WRITTEN]:
        file.unlink()


def record(results: list[Result], fixed: Point, out: Path) -> None:
    """`points.csv`: each point's settings and its DVC experiment."""
    settings = {key: [label(value)] for key, value in fixed.items() if key not in results[0].point}
    tables = [pd.DataFrame(settings | {"experiment": [result.experiment]}) for result in results]
    write_csv(out / "points.csv", joined(results, tables))


def _flow(value: object) -> str:
    """As DVC's overrides write it: JSON, but with bare keys."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_flow(item)}' for key, item in value.items())}}}"
    return json.dumps(value)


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
    try:
        with Repo() as repo:
            return {name for found in repo.experiments.ls(all_commits=True).values() for name, _ in found}
    except LockError:
        raise UserError("Another DVC command is running in this study. Start the sweep when it has ended.") from None


def _dvc(*arguments: str) -> None:
    # After Ctrl-C, `subprocess.run` would kill DVC before it unlocks the study.
    if subprocess.Popen([sys.executable, "-m", "dvc", *arguments]).wait():
        raise UserError(f"`dvc {' '.join(arguments)}` failed. The same sweep goes on from here once that is mended.")
