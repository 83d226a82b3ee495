"""What a sweep writes, from two studies that stand in for DVC's experiments."""

import pandas as pd
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.local import LocalFileSystem

from synthtrial.core.files import read_json
from synthtrial.sweep import conclusions, curves, galleries
from synthtrial.sweep.results import Result
from tests.pipeline import run
from tests.tiny import copy_study, make_study


def result(study, cap):
    found = Result({"split.train_cap": cap}, "")
    vars(found)["_files"] = DirFileSystem(study, LocalFileSystem())
    return found


def test_a_sweep_of_real_images_writes_every_figure_a_choice_and_a_plan(finished_study, export, tmp_path):
    fewer, out = copy_study(finished_study, tmp_path / "fewer"), tmp_path / "out"
    make_study(fewer, {"data": {"source": str(export)}, "split": {"train_cap": 6}})
    results = [result(run(fewer, "split", "stat_test"), 6), result(finished_study, None)]
    changes = curves.write_curves(results, out).query("method == 'real + dcgan, augmented'")
    verdicts = [read_json(study / "metrics/verdict.json") for study in (fewer, finished_study)]
    assert changes["delta"].round(4).tolist() == [one["comparisons"]["real+dcgan+aug"]["delta"] for one in verdicts]
    assert {file.stem for file in out.glob("*.svg")} == {"curves", "members", "selectors", "quality"}

    galleries.write_galleries(results, out)
    assert (out / "galleries.png").exists()
    assert "galleries.png" in (out / ".gitignore").read_text().splitlines()

    said = " ".join(conclusions.conclude(results, out))
    assert "From 32 real images to 64, expect" in said
    assert pd.read_csv(out / "planning.csv").query("question == 'gain'")["real_images"].tolist() == [64, 128]
    assert len(pd.read_csv(out / "chosen.csv").query("method == 'real+dcgan+aug'")) == 2
