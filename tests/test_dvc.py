"""One study, from a wheel and through real DVC, as a researcher would use it. The tests follow on from each other."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

from synthtrial.core import params
from tests.pipeline import ROOT, stages_of
from tests.tiny import SMALL, digests, write_export

GENERATORS_OWN = {"generate@dcgan", "verify@dcgan", "train@dcgan", "select", "stat_test", "ship", "report"}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """An unpacked wheel ahead of the checkout on the path, a home with no git identity, and a new study."""
    home = tmp_path_factory.mktemp("lab")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home], cwd=ROOT, check=True)
    zipfile.ZipFile(next(home.glob("*.whl"))).extractall(home / "site")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"HOME": str(home), "PYTHONPATH": str(home / "site"), "PATH": path, "COLUMNS": "200"}
    environment |= {
        f"GIT_{who}_{what}": "test@localhost" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }

    def shell(command, where="study", fails=False, **more):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", command],
            cwd=home / where,
            env=environment | more,
            capture_output=True,
            text=True,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    write_export(home / "hospital export")
    small = SMALL | {"train": SMALL["train"] | {"models": {"vit": SMALL["train"]["models"]["tuned"] | {"size": None}}}}
    small["train"]["pool"] = {"cnn": "drop", "dinov2": "drop"}
    small["gen"] = SMALL["gen"] | {"generators": SMALL["gen"]["generators"] | {"projected": "drop"}}
    changes = " ".join(f"-S '{key}={json.dumps(value)}'" for key, value in small.items())
    shell(f"python -m synthtrial init study --data 'hospital export' {changes}", where="")
    return SimpleNamespace(home=home, study=home / "study", shell=shell, environment=environment)


def ran(output):
    return set(re.findall(r"Running stage '(.+)'", output))


def processes_in(study):
    found = psutil.process_iter(["cwd", "cmdline"], ad_value="")
    return [process for process in found if Path(process.info["cwd"]).is_relative_to(study)]


@contextlib.contextmanager
def at_a_point(lab, command):
    """A sweep, once the queue's worker has begun one of its points."""
    with subprocess.Popen(command.split(), cwd=lab.study, env=lab.environment, start_new_session=True) as sweep:
        while not any("exec-run" in process.info["cmdline"] for process in processes_in(lab.study)):
            assert sweep.poll() is None
            time.sleep(0.1)
        yield sweep


def test_a_new_study_runs_every_stage_and_then_nothing(lab):
    assert ran(lab.shell("dvc repro")) == {stage.name for stage in stages_of(lab.study)}
    assert ran(lab.shell("dvc repro")) == set()
    assert "up to date" in lab.shell("dvc status")
    assert "core.analytics=false" in lab.shell("dvc config --list")


def test_init_overwrites_nothing(lab):
    before = digests(lab.study, "params.yaml", "dvc.lock")
    assert "overwrites nothing" in lab.shell("python -m synthtrial init study", where="", fails=True)
    assert digests(lab.study, "params.yaml", "dvc.lock") == before


def test_an_experiment_runs_only_what_depends_on_the_generator(lab):
    shutil.copy(lab.home / "hospital export/labels.csv", lab.study / "secret.csv")
    lab.shell("git add -A && git commit -m 'First verdict'")
    output = lab.shell("dvc exp run --temp -n few -S gen.seed_size=5")
    assert {"generate@dcgan", "stat_test"} <= ran(output) <= GENERATORS_OWN | {"check_params", "check_design"}
    assert "few" in lab.shell("dvc exp show --only-changed")


def test_git_holds_no_patient_key_or_file_name_in_any_commit(lab):
    history = lab.shell("git log --all --patch --name-only && git log --all --patch")
    assert "seed_size: 5" in history
    assert "secret" not in history


def test_the_review_workflow_compares_two_branches_without_any_data(lab):
    lab.shell("dvc exp branch few proposal && git clone . ../review --branch proposal")
    steps = params.load(lab.study / ".github/workflows/review.yml")["jobs"]["diff"]["steps"]
    command = next(step["run"] for step in steps if step.get("name") == "Compare")
    lab.shell(
        command, "review", BASE="origin/main", RUNNER_TEMP=str(lab.home), GITHUB_STEP_SUMMARY=str(lab.home / "summary")
    )
    comment = (lab.home / "review.md").read_text()
    assert re.search(r"gen\.seed_size +\| all +\| 5", comment)
    assert "comparisons.real+dcgan" in comment
    assert len(comment.splitlines()) < 30
    lab.shell("dvc plots diff origin/main", "review")
    assert "roc" in (lab.home / "review/dvc_plots/index.html").read_text()


def test_a_sweep_goes_on_after_a_kill_and_ctrl_c_and_is_not_run_twice(lab):
    assert "did you mean 'margin'" in lab.shell("python -m synthtrial sweep stats.margn=0.1,0.9", fails=True)
    command = "python -m synthtrial sweep stats.alpha=0.01,0.2"
    with at_a_point(lab, command):
        while left := processes_in(lab.study):
            for process in left:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
    (abandoned,) = lab.study.glob(".dvc/tmp/exps/tmp*")
    with at_a_point(lab, command) as sweep:
        os.killpg(sweep.pid, signal.SIGINT)
    assert "Queueing" not in lab.shell(f"timeout 240 {command}")  # the worker has gone on in the background
    assert not abandoned.exists()
    table = pd.read_csv(lab.study / "sweeps/stats.alpha/comparisons.csv").query("method == 'real+dcgan+aug'")
    assert table["stats.alpha"].tolist() == [0.01, 0.2]
    assert table["level"].iloc[0] >= 0.99 > table["level"].iloc[1]
    assert "stats.alpha" in (lab.study / "sweeps/stats.alpha/curves.svg").read_text()
    again = lab.shell(command)
    assert "Queu" not in again
    assert "that each run chose on its validation images" in again
    assert len(pd.read_csv(lab.study / "sweeps/stats.alpha/chosen.csv").query("method == 'real+aug'")) == 2


def test_a_pushed_study_is_restored_in_a_clone_with_nothing_to_run(lab):
    lab.shell(
        f"dvc remote add -d store {lab.home}/store && git commit -am 'Add a remote' && dvc push && git clone . ../clone"
    )
    assert "up to date" in lab.shell("dvc pull && dvc status", "clone")
    assert digests(lab.home / "clone", "models/**/*", "report/*") == digests(lab.study, "models/**/*", "report/*")


def test_an_upgrade_runs_only_the_stages_whose_code_changed(lab):
    with (lab.home / "site/synthtrial/report/page.py").open("a") as file:
        file.write("# a later release\n")
    assert "1 files changed" in lab.shell("python -m synthtrial upgrade")
    assert ran(lab.shell("dvc repro")) == {"report"}
    assert "Commit the changes" in lab.shell("python -m synthtrial upgrade", fails=True)


def test_a_changed_source_file_is_noticed(lab):
    with (lab.home / "hospital export/labels.csv").open("a") as file:
        file.write("\n")
    assert "fetch" in json.loads(lab.shell("dvc status --json"))


def test_help_answers_without_torch(lab):
    imported = lab.shell("python -X importtime -m synthtrial --help")
    assert "predict" in imported
    assert not re.search(r"\| +(torch|pandas)$", imported, re.MULTILINE)
