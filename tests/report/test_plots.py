"""`dvc plots diff` on the curves that git tracks."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from synthtrial.core import params

ROOT = Path(__file__).parents[2]


def test_plots_diff_shows_every_method_in_both_commits(finished_study, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    def commit():
        run("git", "add", ".")
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Run")

    plots, templates = params.load(ROOT / "dvc.yaml")["plots"], "src/synthtrial/report/templates"
    (tmp_path / "dvc.yaml").write_text(json.dumps({"plots": plots}))
    shutil.copytree(ROOT / templates, tmp_path / templates)
    shutil.copytree(finished_study / "metrics", tmp_path / "metrics")
    run("git", "init")
    run(sys.executable, "-m", "dvc", "init")
    commit()
    curves = tmp_path / "metrics/curves.csv"
    pd.read_csv(curves).assign(loss=9.5).to_csv(curves, index=False)
    commit()

    shown = json.loads(run(sys.executable, "-m", "dvc", "plots", "diff", "HEAD~1", "HEAD", "--json"))
    assert not shown.get("errors")
    assert len(shown["data"]) == len(plots)
    for name, (plot,) in shown["data"].items():
        points, encoding = pd.DataFrame(plot["content"]["data"]["values"]), plot["content"]["spec"]["encoding"]
        assert set(points["rev"]) == {"HEAD~1", "HEAD"}
        assert {"real+aug", "real+dcgan+aug"} <= set(points["method"])
        assert {encoding["x"]["field"], encoding["y"]["field"]} <= set(points)
        if name.endswith("curves.csv"):
            assert (points["loss"].astype(float) == 9.5).tolist() == (points["rev"] == "HEAD").tolist()
