"""How long `stat_test` and `compare` take on a large study: `python -m benchmarks.verdict_speed`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import typer
from pyarrow import csv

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
    write_json(folder / "data/select/methods.json", {name: {"kind": "arm"} for name in systems})
    pd.DataFrame(table).to_parquet(folder / "data/select/predictions.parquet")
    (folder / "data/split").mkdir()
    labels = pd.DataFrame({"image": np.arange(images), "label": np.array(names)[label], "group": group})
    labels = labels.assign(pixel_hash=labels["image"], file_hash=labels["image"])
    labels.to_parquet(folder / "data/split/test_labels.parquet")
    (folder / "params.yaml").write_text("stats: {}\n")


def write_table(folder: Path) -> None:
    """The same study as the one CSV file that `compare` reads."""
    labels = pd.read_parquet(folder / "data/split/test_labels.parquet")
    table = pd.read_parquet(folder / "data/select/predictions.parquet").merge(labels, on="image")
    csv.write_csv(pa.Table.from_pandas(table), folder / "predictions.csv")


def timed(name: str, arguments: list[str], folder: Path) -> None:
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "src")])}
    before = os.times()
    subprocess.run([sys.executable, *arguments], cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{name}: {after.elapsed - before.elapsed:.1f} s on the clock, {cpu:.1f} s of CPU")


def main(images: int = 10_000, runs: int = 10, methods: int = 50, classes: int = 2) -> None:
    print(f"{images:,} images, {runs} runs, {methods} methods, {classes} classes")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_study(folder, images=images, runs=runs, methods=methods, classes=classes)
        timed("stat_test", ["-m", "stages.stat_test"], folder)
        write_table(folder)
        command = "import typer; from synthtrial.cli.compare import compare; typer.run(compare)"
        timed("compare", ["-c", command, "predictions.csv", "--control", "real", "--json"], folder)


if __name__ == "__main__":
    typer.run(main)
