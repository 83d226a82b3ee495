"""Jobs on a real Ray cluster of two nodes, on loopback."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.core.errors import UserError
from tests.compute.loopback import two_nodes
from tests.pipeline import ROOT

pytest.importorskip("ray")

OWN_CODE = """
import os, signal, time
from pathlib import Path
import torch
from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.core.errors import UserError
from synthtrial.nets.loop import Objective, Phase, train

def fit(out, rows):
    layer = torch.nn.Linear(3, 1)
    def after_step(step):
        with open(f"steps-{torch.initial_seed()}", "a") as log:
            print(step, os.environ.get("RAY_RAYLET_PID"), file=log)
        while len(list(Path().glob("steps-*"))) < 2:
            time.sleep(0.05)
        if step == 5 and torch.initial_seed() == 0 and Path("kill").exists():
            Path("kill").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
    loss = lambda step: layer(torch.tensor(rows[:]) + torch.randn(3)).float().square().mean()
    train(Phase(10, [Objective("loss", loss, [*layer.parameters()], 0.1)], after_step=after_step, modules=[layer]))
    (out / "weights").write_text(str(layer.weight.tolist()))

def refuse(out):
    raise UserError("bad input")
"""
STAGE = """
from pathlib import Path
import stages
from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.errors import friendly
from synthtrial.nets.own import fit, refuse
for folder in run_jobs("Fits", [Job("fit", fit, (Rows.whole(Path("rows.npy")),), seed) for seed in range(2)]):
    print((folder / "weights").read_text())
friendly(run_jobs)("Refusal", [Job("second", refuse, ())])
"""


def test_two_nodes_and_a_killed_worker_give_the_local_result(tmp_path):
    """The jobs are code that only the study's own copy has, and read a path that is relative to the study."""
    for folder in ("src", "stages"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "src/synthtrial/nets/own.py").write_text(OWN_CODE)
    np.save(tmp_path / "rows.npy", np.eye(3, dtype="f4"))

    def stage(**settings):
        own = {"SYNTHTRIAL_DEVICE": "cpu", "SYNTHTRIAL_WORKERS": "2", "SYNTHTRIAL_CHECKPOINT_SECONDS": "0"}
        command, environment = [sys.executable, "-c", STAGE], os.environ | own | settings
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        # Ray adds lines of its own at any moment, such as a warning of a nearly full disk.
        assert "Error: second: bad input" in done.stderr.splitlines(), done.stderr
        assert "Traceback" not in done.stderr
        assert done.returncode == 1
        return [line for line in done.stdout.splitlines() if line.startswith("[[")]

    (tmp_path / "kill").touch()
    with two_nodes() as settings:
        on_ray = stage(SYNTHTRIAL_CACHE="on-ray", **settings)
    killed, other = (np.loadtxt(tmp_path / f"steps-{seed}", int) for seed in range(2))
    assert killed[:, 0].tolist() == sorted([*range(10), 5])
    assert killed[0, 1] != other[0, 1]
    assert len(on_ray) == 2
    assert on_ray == stage()


@pytest.mark.parametrize("address", ["auto", "local", "ray://127.0.0.1:10001"])
def test_an_address_that_is_no_head_node_is_refused(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYNTHTRIAL_RAY", address)
    with pytest.raises(UserError, match="HOST:PORT"):
        run_jobs("Test", [Job("job", two_nodes, ())])
