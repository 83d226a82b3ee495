"""One study, from a wheel and through real DVC, as a researcher would use it. The tests follow on from each other."""

import contextlib
import json
import os
import re
import shlex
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

GENERATORS_OWN = {"generate@dcgan", "verify@dcgan", "train@dcgan", "verdict", "select", "stat_test", "ship", "report"}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A home with an unpacked wheel, ahead of the checkout on the path, where the README's commands have been typed."""
    home = tmp_path_factory.mktemp("a lab")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home], cwd=ROOT, check=True)
    zipfile.ZipFile(next(home.glob("*.whl"))).extractall(home / "site")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"HOME": str(home), "PYTHONPATH": str(home / "site"), "PATH": path, "COLUMNS": "200"}
    environment |= {
        f"GIT_{who}_{what}": "test@localhost" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }

    def shell(command, where="knees", fails=False, shell=("bash", "-eo", "pipefail"), **more):
        done = subprocess.run(
            [*shell, "-c", command],
            cwd=home / where,
            env=environment | more,
            capture_output=True,
            text=True,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    write_export(home / "exports/knees")
    shutil.copytree(home / "exports/knees/images", home / "exports/new-knees")
    models = {"vit": SMALL["train"]["models"]["tuned"] | {"size": None}}
    small = SMALL | {"train": SMALL["train"] | {"models": models}}
    small["train"]["pool"] = dict.fromkeys(["cnn", "dinov2", "layers", "close", "whole", "last"], "drop")
    small["gen"] = SMALL["gen"] | {"generators": SMALL["gen"]["generators"] | {"morph": "drop"}}
    changes = shlex.join(f"--set={key}={json.dumps(value)}" for key, value in small.items())
    tiny = f'synthtrial() {{ [ "$1" != init ] || set -- "$@" --minutes 1 {changes}; python -m synthtrial "$@"; }}'
    install, *commands = readme_commands()
    assert install == "pip install ."  # the wheel stands in for it
    output = shell("\n".join([tiny, "exec 2>&1", *(f"echo '<next>'; {command}" for command in commands)]), where="")
    printed = dict(zip(commands, output.split("<next>")[1:], strict=True))

    def said(start):
        return next(text for command, text in printed.items() if command.startswith(start))

    return SimpleNamespace(home=home, study=home / "knees", shell=shell, environment=environment, said=said)


def readme_commands():
    (block,) = [
        one for one in re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S) if "--data" in one
    ]
    return [command.strip() for line in block.splitlines() for command in line.split("  #")[0].split("&&")]


def ran(output):
    return set(re.findall(r"Running stage '(.+)'", output))


def processes_in(study):
    found = psutil.process_iter(["cwd", "cmdline"], ad_value="")
    return [process for process in found if Path(process.info["cwd"]).is_relative_to(study)]


@contextlib.contextmanager
def at_a_point(lab, command):
    """A sweep, once one of its points has begun a stage."""
    with subprocess.Popen(command.split(), cwd=lab.study, env=lab.environment, start_new_session=True) as sweep:
        while not any("stages.check_params" in process.info["cmdline"] for process in processes_in(lab.study)):
            assert sweep.poll() is None
            time.sleep(0.1)
        yield sweep


def test_a_new_study_runs_every_stage_and_then_only_looks_at_its_folder(lab):
    assert ran(lab.said("dvc repro")) == {"watch@folders", *(stage.name for stage in stages_of(lab.study))}
    assert ran(lab.shell("dvc repro")) == {"watch@folders"}  # its source is a folder
    assert lab.said("dvc repro").index("stage 'verdict'") < lab.said("dvc repro").index("stage 'train_pool'")
    assert "core.analytics=false" in lab.shell("dvc config --list")


def test_init_overwrites_nothing(lab):
    before = digests(lab.study, "params.yaml", "dvc.lock")
    assert "overwrites nothing" in lab.shell("python -m synthtrial init knees", where="", fails=True)
    assert digests(lab.study, "params.yaml", "dvc.lock") == before


def test_the_saved_model_answers_for_every_new_image(lab):
    assert len(pd.read_csv(lab.study / "predictions.csv")) == 60


def test_an_experiment_runs_only_what_depends_on_the_generator_and_shows_in_the_diff(lab):
    stages = ran(lab.said("dvc exp run"))
    assert (
        {"generate@dcgan", "stat_test"} <= stages <= GENERATORS_OWN | {"check_params", "watch@folders", "check_design"}
    )
    assert "comparisons.real+dcgan" in lab.said("dvc metrics diff")


def test_git_holds_no_patient_key_or_file_name_in_any_commit(lab):
    shutil.copy(lab.home / "exports/knees/labels.csv", lab.study / "secret.csv")
    lab.shell("git switch -c proposal && git add -A && git commit -m 'Fewer seed images'")
    history = lab.shell("git log --all --patch --name-only && git log --all --patch")
    assert "seed_size: 10" in history
    assert "secret" not in history


def test_the_review_workflow_compares_two_branches_without_any_data_and_fails_with_its_diff(lab):
    lab.shell("git clone . ../review --branch proposal")
    assert [file.name for file in (lab.study / ".github/workflows").iterdir()] == ["review.yml"]
    job = params.load(lab.study / ".github/workflows/review.yml")["jobs"]["diff"]
    command = next(step["run"] for step in job["steps"] if step.get("name") == "Compare")
    # GitHub gives pipefail only to a shell that is named.
    shell = ("bash", "-eo", "pipefail") if job["defaults"]["run"]["shell"] == "bash" else ("bash", "-e")
    runner = {"shell": shell, "RUNNER_TEMP": str(lab.home), "GITHUB_STEP_SUMMARY": str(lab.home / "summary")}
    lab.shell(command, "review", fails=True, BASE="origin/no-such-branch", **runner)
    lab.shell(command, "review", BASE="origin/main", **runner)
    comment = (lab.home / "review.md").read_text()
    assert re.search(r"gen\.seed_size +\| all +\| 10", comment)
    assert "comparisons.real+dcgan" in comment
    assert len(comment.splitlines()) < 30
    lab.shell("dvc plots diff origin/main", "review")
    assert "roc" in (lab.home / "review/dvc_plots/index.html").read_text()


def test_a_sweep_goes_on_after_a_kill_and_ctrl_c_and_is_not_run_twice(lab):
    assert "did you mean 'margin'" in lab.shell("python -m synthtrial sweep stats.margn=0.1,0.9", fails=True)
    command = "python -m synthtrial sweep stats.alpha=0.01,0.2 -S stats.unit=patient"
    assert "unit:" not in (before := (lab.study / "params.yaml").read_text())
    with at_a_point(lab, command):
        while left := processes_in(lab.study):
            for process in left:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
    abandoned = set(lab.study.glob(".dvc/tmp/exps/*/tmp*"))
    with at_a_point(lab, command) as sweep:
        os.killpg(sweep.pid, signal.SIGINT)
    assert ran(lab.shell(f"timeout 240 {command} --jobs 2")) <= {"check_params", "check_design", "stat_test"}
    assert set(lab.study.glob(".dvc/tmp/exps/*/tmp*")) == abandoned
    assert (lab.study / "params.yaml").read_text() == before
    table = pd.read_csv(lab.study / "sweeps/stats.alpha/comparisons.csv").query("method == 'real+dcgan+aug'")
    assert table["stats.alpha"].tolist() == [0.01, 0.2]
    assert table["level"].iloc[0] >= 0.99 > table["level"].iloc[1]
    assert "stats.alpha" in (lab.study / "sweeps/stats.alpha/curves.svg").read_text()
    again = lab.shell(command)
    assert "Reproducing" not in again
    assert "that each run chose on its validation images" in again
    assert len(pd.read_csv(lab.study / "sweeps/stats.alpha/chosen.csv").query("method == 'real+aug'")) == 2
    assert "sweep-" in lab.shell("dvc exp show --only-changed")


def test_a_pushed_study_is_restored_in_a_clone_with_nothing_to_run(lab):
    lab.shell("dvc remote add -d store ~/store && git commit -am 'Add a remote' && dvc push && git clone . ../clone")
    assert json.loads(lab.shell("dvc pull -q && dvc status --json", "clone")) == {"watch@folders": ["always changed"]}
    assert digests(lab.home / "clone", "models/**/*", "report/*") == digests(lab.study, "models/**/*", "report/*")


def test_an_upgrade_runs_only_the_stages_whose_code_changed_and_they_record_their_libraries(lab):
    pinned = lab.shell("git show HEAD:requirements.txt")
    assert f"\npandas=={pd.__version__}\n" in pinned
    (lab.study / "requirements.txt").write_text(pinned.replace(f"pandas=={pd.__version__}", "pandas==1.0"))
    with (lab.home / "site/synthtrial/report/page.py").open("a") as file:
        file.write("# a later release\n")
    assert "1 files changed" in lab.shell("python -m synthtrial upgrade")
    assert ran(lab.shell("dvc repro")) == {"watch@folders", "report"}
    assert (lab.study / "requirements.txt").read_text() == pinned
    assert "Commit the changes" in lab.shell("python -m synthtrial upgrade", fails=True)


def test_a_changed_source_file_is_noticed(lab):
    with (lab.home / "exports/knees/labels.csv").open("a") as file:
        file.write("\n")
    assert "fetch" in json.loads(lab.shell("dvc status --json"))


def test_help_answers_without_torch(lab):
    imported = lab.shell("python -X importtime -m synthtrial --help")
    assert "predict" in imported
    assert not re.search(r"\| +(torch|pandas)$", imported, re.MULTILINE)
