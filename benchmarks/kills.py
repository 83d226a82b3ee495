"""A tiny study that is killed, or run on Ray with a worker killed, must end with an undisturbed one's files."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import psutil
import timm
from safetensors.torch import save_file

from benchmarks.measuring import FORK, Measured, environment, measure, python, silenced
from tests.compute.loopback import two_nodes
from tests.pipeline import run_stage, stages_of
from tests.tiny import NET, SCARCE, digests, make_study

KILLS = 20
HEAD = {"backbone": NET, "frozen": True, "penalty": 10}
DIFFERENCES = {
    "runs": 2,
    "data": {"phantom_patients": 30},
    "gen": {"generators": {"placebo": "drop", "morph": {"method": "morph"}}},
    "verify": {"model": HEAD, "threshold": 0.5},
    "train": {
        "pool": {
            "layers": HEAD | {"pooling": "layers"},
            "close": HEAD | {"pooling": "layers", "foreground": True},
            "whole": {"backbone": NET, "freeze": 0.0},
        },
        "race": {"finalists": 2, "refit": "all"},
        "recipe": {"steps": 32, "average_views": True, "augmentation": {"rotation": "auto"}},
    },
}
LAST = {"backbone": "test_vit", "size": 32, "foreground": True, "cached": True, "freeze": 0.7}
RESULTS = ("data/**/*", "metrics/**/*", "models/**/*")


def kills(sheet, large):
    """Twenty studies each get a kill -9 at a random moment."""
    expected, seconds = _undisturbed(sheet)
    rng, same = random.Random(0), []
    while len(same) < KILLS:
        study = make_study(Path(f"study-{rng.getrandbits(32)}"), *_changes())
        (victim := FORK.Process(target=_repro, args=(study,))).start()
        victim.join(moment := rng.uniform(0, seconds))
        if victim.is_alive():
            _kill(victim.pid, alone=len(same) % 2)
            victim.join()
            stage = next((each.name for each in stages_of(study) if not (study / f"done-{each.name}").exists()), "")
            name = f"kill at {moment:.1f} s, in {stage}" + ", with a checkpoint" * _has_checkpoint(study)
            found = measure(_repro, study)
            same.append(digests(study, *RESULTS) == expected)
            sheet.row(name, found, quality="the same files" if same[-1] else "OTHER FILES")
    sheet.at_least("Kills that end in the same files", sum(same), KILLS)


def dvc(sheet, large):
    """Under `dvc exp run`, in mid-training: a kill -9 in the workspace and in a temporary copy, and Ctrl-C."""
    measure(_repro, first := make_study(Path("first"), *_changes()))
    for flags, blow in (([], signal.SIGKILL), (["--temp"], signal.SIGKILL), ([], signal.SIGINT)):
        study, resumed = _under_dvc(sheet, flags, blow)
        name, found = " ".join(["dvc exp run", *flags, blow.name]), digests(study, "metrics/**/*").items()
        sheet.at_most(f"{name}, tracebacks", Path("interrupted").read_text().count("Traceback"), 0)
        sheet.at_least(f"{name}, stages that went on from a checkpoint", resumed, 1)
        sheet.at_most(
            f"{name}, metrics files that differ", len(dict(found ^ digests(first, "metrics/**/*").items())), 0
        )


def ray(sheet, large):
    expected, _ = _undisturbed(sheet)
    study, start = make_study(Path("on-ray"), *_changes()), time.perf_counter()
    with two_nodes() as settings:
        (driver := FORK.Process(target=_repro, args=(study, settings))).start()
        killed = 0
        while driver.is_alive() and not killed:
            time.sleep(0.02)
            for worker in psutil.Process().children(recursive=True) if _has_checkpoint(study) else []:
                with contextlib.suppress(psutil.NoSuchProcess):
                    if not killed and worker.name() == "ray::_on_node":
                        worker.kill()
                        killed += 1
        driver.join()
    sheet.row("on two nodes, starting them included", Measured(time.perf_counter() - start, *[float("nan")] * 2))
    found = digests(study, *RESULTS)
    sheet.at_least("Workers killed in mid-job", killed, 1)
    sheet.at_most(f"Files that differ, of {len(expected)}", len(dict(found.items() ^ expected.items())), 0)


def _changes():
    """The default design with tiny networks: `morph`, shared features, cached activations, a race and a refit."""
    if not (weights := Path("vit.safetensors").resolve()).exists():
        measure(lambda: save_file(timm.create_model("test_vit").state_dict(), weights))
    return SCARCE, DIFFERENCES, {"train": {"pool": {"last": LAST | {"weights": str(weights)}}}}


def _undisturbed(sheet):
    """The files of a study that writes no checkpoints, and the time of one that writes them all."""
    first, second = (make_study(Path(name), *_changes()) for name in ("first", "second"))
    sheet.row("undisturbed", measure(_repro, first, {"SYNTHTRIAL_CHECKPOINT_SECONDS": "3600"}))
    sheet.row("with a checkpoint after every step", found := measure(_repro, second))
    return digests(first, *RESULTS), found.seconds


def _repro(study, settings=()):
    """As DVC would: a stage that has not finished loses its outputs and runs again."""
    os.environ.update({"SYNTHTRIAL_CHECKPOINT_SECONDS": "0", **dict(settings)})
    for stage in stages_of(study):
        if stage.name != "report" and not (done := study / f"done-{stage.name}").exists():
            with silenced():
                run_stage(study, stage)
            done.touch()


def _under_dvc(sheet, flags, blow):
    study, command = Path("".join([blow.name, *flags])), ["dvc", "exp", "run", *flags, "--name", "trial", "stat_test"]
    python(".", "synthtrial", "init", study)
    subprocess.run(["git", "commit", "-qam", "Tiny"], cwd=make_study(study, *_changes()), env=environment(), check=True)
    settings = environment() | {"SYNTHTRIAL_CHECKPOINT_SECONDS": "0"}
    with (
        Path("interrupted").open("w") as log,
        subprocess.Popen(command, cwd=study, env=settings, stdout=log, stderr=log) as victim,
    ):
        for _ in range(random.randrange(1, 10)):
            time.sleep(0.02)
            while not _has_checkpoint(study):
                assert victim.poll() is None, "The study ended before the kill."
                time.sleep(0.02)
        _kill(victim.pid, blow)
    sheet.row(f"{' '.join(command[:-3])}, after {blow.name}", python(study, *command))
    resumed = Path("log").read_text().count("from a checkpoint")
    if flags:
        trial = subprocess.check_output(["git", "rev-parse", "--glob=refs/exps/*/trial"], cwd=study, text=True)
        subprocess.run(["git", "checkout", "-q", trial.strip(), "--", "metrics"], cwd=study, check=True)
    return study, resumed


def _has_checkpoint(study):
    with contextlib.suppress(FileNotFoundError):
        return any(study.glob(".dvc/tmp/synthtrial/working/*/*.safetensors"))
    return False


def _kill(pid, blow=signal.SIGKILL, *, alone=False):
    """A process and, unless they are left to notice, all that it started."""
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in (root := psutil.Process(pid), *([] if alone else root.children(recursive=True))):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(blow)
