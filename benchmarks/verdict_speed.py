"""How long the `stat_test` stage takes, from start to exit, on a large study: `python -m benchmarks.verdict_speed`."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from synthtrial.core.files import write_json

ROOT = Path(__file__).parents[1]


def write_study(folder: Path, *, images: int, runs: int, methods: int, classes: int) -> None:
    """The stage's inputs, for a shared test set. Every method but the first is compared with the first."""
    rng = np.random.default_rng(0)
    names = [f"class{k}" for k in range(classes)]
    systems = ["real", "best", *(f"method{index}" for index in range(2, methods))]
    group = np.arange(images) // 3
    label = rng.integers(classes, size=images)[group]
    method, run, image = np.indices((methods, runs, images)).reshape(3, -1)
    logits = (2 * np.eye(classes)[label] + rng.normal(size=(images, classes))).astype("float32")[image]
    odds = np.exp(logits + rng.standard_normal(logits.shape, "float32"))
    table = {
        "method": pd.Categorical.from_codes(method, systems),
        "run": run,
        "image": image,
        "role": pd.Categorical.from_codes(np.zeros_like(run), ["test"]),
        "prediction": pd.Categorical.from_codes(odds.argmax(1), names),
        **{f"p_{name}": column for name, column in zip(names, odds.T / odds.sum(1), strict=True)},
    }
    kinds = ["selection", "augmented", "unaugmented", *["selector"] * methods]
    asked = [{"method": name, "control": "real", "kind": kind} for name, kind in zip(systems[1:], kinds, strict=False)]
    write_json(folder / "data/select/comparisons.json", asked)
    pd.DataFrame(table).to_parquet(folder / "data/select/predictions.parquet")
    (folder / "data/split").mkdir()
    labels = pd.DataFrame({"image": np.arange(images), "label": np.array(names)[label], "group": group})
    labels.to_parquet(folder / "data/split/test_labels.parquet")
    (folder / "params.yaml").write_text("stats: {}\n")


def main(images: int = 10_000, runs: int = 10, methods: int = 50, classes: int = 2) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_study(Path(folder), images=images, runs=runs, methods=methods, classes=classes)
        env = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "src")])}
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "stages.stat_test"], cwd=folder, env=env, check=True)
        wall = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{images:,} images, {runs} runs, {methods} methods, {classes} classes:")
    print(f"{wall:.1f} s on the clock, {used.ru_utime + used.ru_stime:.1f} s of CPU")


if __name__ == "__main__":
    typer.run(main)
