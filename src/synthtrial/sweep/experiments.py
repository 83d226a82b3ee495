"""Running a sweep's points as DVC experiments, each in a temporary copy of the study."""

import hashlib
import json
import os
import re
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from dvc.lock import LockError
from dvc.repo import Repo

from synthtrial.core import params
from synthtrial.core.errors import UserError
from synthtrial.core.files import write_csv
from synthtrial.study.encoders import weights_are_linked
from synthtrial.study.inputs import watched
from synthtrial.study.params import Params
from synthtrial.sweep.grid import Point, applied, label
from synthtrial.sweep.results import Result, joined

STATE = ("params.yaml", "dvc.yaml", "stages/*.py", "src/**/*.py")
WRITTEN = ("curves", "members", "selectors", "quality", "galleries", "chosen", "chosen-comparisons", "planning")


def run_points(points: list[Point], jobs: int) -> list[str]:
    """Run the points that have no experiment yet, as far as the verdict, and return each point's experiment."""
    state, base = _state(), params.load()
    trees = [applied(point, base) for point in points]
    starts = [f"{state}{json.dumps(tree)}{'' if inputs_are_hashed(tree) else uuid.uuid4()}" for tree in trees]
    names = [f"sweep-{hashlib.sha256(start.encode()).hexdigest()[:10]}" for start in starts]
    finished = _finished()
    missing = {name: point for name, point in zip(names, points, strict=True) if name not in finished}
    with ThreadPoolExecutor(jobs) as pool:  # after Ctrl-C, `map` cancels the points that have not begun
        list(pool.map(_run, missing, [trees[names.index(name)] for name in missing]))
    made = _finished() & missing.keys()
    if made and _state() != state:
        _dvc("exp", "remove", *made)
        raise UserError("The study changed while the sweep ran. Run the sweep again: it reuses the finished jobs.")
    if failed := [point for name, point in missing.items() if name not in made]:
        raise UserError(f"The point {failed[0]} failed, as told above. The same command goes on with what is left.")
    return names


def inputs_are_hashed(tree: dict[str, object]) -> bool:
    """Whether `inputs/` links to all that a point reads. If not, only running it shows whether it is up to date."""
    point = params.validate(tree, Params)
    targets = watched(point, Path())
    linked = all(Path("inputs", name).resolve() == target.resolve() for name, target in targets.items() if target)
    return linked and weights_are_linked(point)


def overrides(tree: dict[str, object]) -> tuple[list[str], dict[str, str]]:
    """Values for `dvc exp run -S` that put these sections in `params.yaml`, and the environment that they need.

    The grammar of `-S` cannot spell every value, such as a class name with an accent as a key. So each section goes
    as JSON through an environment variable, which OmegaConf's resolvers read. Only its `${` has to be escaped.
    """
    changes, environment = [], {}
    for key, value in tree.items():
        text = re.sub(r"(\\*)\$\{", r"\1\1\\\\${", json.dumps(value, ensure_ascii=False))
        if isinstance(value, dict):
            environment[f"SYNTHTRIAL_POINT_{key}"], text = text, f"'${{oc.create:${{oc.env:SYNTHTRIAL_POINT_{key}}}}}'"
        changes.append(f"++{key}={text}")
    return changes, environment


def _run(name: str, tree: dict[str, object]) -> None:
    changes, environment = overrides(tree)
    _dvc("exp", "run", "--temp", "--name", name, *(f"--set-param={one}" for one in changes), "stat_test", **environment)


def clear(out: Path) -> None:
    """Remove what an earlier sweep of this name wrote, since this one may not write it all again."""
    for file in [file for file in out.glob("*") if file.stem in WRITTEN]:
        file.unlink()


def record(results: list[Result], fixed: Point, out: Path) -> None:
    """`points.csv`: each point's settings and its DVC experiment."""
    settings = {key: [label(value)] for key, value in fixed.items() if key not in results[0].point}
    tables = [pd.DataFrame(settings | {"experiment": [result.experiment]}) for result in results]
    write_csv(out / "points.csv", joined(results, tables))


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


def _dvc(*arguments: str, **environment: str) -> None:
    # After Ctrl-C, `subprocess.run` would kill DVC before it unlocks the study.
    subprocess.Popen([sys.executable, "-m", "dvc", "--wait-for-lock", *arguments], env=os.environ | environment).wait()
