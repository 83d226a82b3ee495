"""A job that is interrupted at any step ends with the bytes of one that is not."""

import copy
import multiprocessing
import os
import resource
import signal
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.core.errors import UserError
from synthtrial.nets.loop import Checks, Objective, Phase, place, train
from tests.tiny import digests

STEPS = 90  # more than the curves have points, so that some losses are always waiting to be averaged


def two_phases(out):
    """Has all that a checkpoint must hold: batch norm, dropout, noise, two optimisers, an average and a plateau."""
    network = nn.Sequential(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.Dropout(), nn.Conv2d(3, 2, 2))
    place(network)
    average, curves = copy.deepcopy(network), []

    def loss(step):
        return (network(torch.randn(4, 2, 5, 5).to(network[0].weight.device)).float() - 1).square().mean()

    for number in range(2):

        def after_step(step, number=number):
            with torch.no_grad():
                average[0].weight.lerp_(network[0].weight, 0.1)
            if step % 20 == 0:
                (out / f"snapshot-{number}-{step}").write_text(str(average[0].weight.sum().item()))
            trouble(number * STEPS + step)

        own = {network[3].bias: 0.05}
        turns = [Objective(str(part), loss, [*network[part].parameters()], 0.01, own_lr=own) for part in (0, 3)]
        checks = Checks("score", network, lambda: torch.rand(()).item(), 15)
        curves.append(train(Phase(STEPS, turns, "plateau", after_step, [network, average]), checks))
    pd.concat(curves).to_csv(out / "curves.csv")
    save_file({key: t.contiguous() for key, t in nn.ModuleList([network, average]).state_dict().items()}, out / "w")


def trouble(step):
    """Notes the step and, once each, does what a file in the study asks for at it."""
    with Path("steps").open("a") as log:
        print(step, file=log)
    for order in Path().glob(f"*-at-{step}"):
        order.unlink()
        if order.name.startswith("kill"):
            os.kill(os.getpid(), signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # as a full disk: the next checkpoint breaks off


def run():
    return digests(run_jobs("Test", [Job("job", two_phases, (), seed=3)])[0], "*")


def steps_run():
    return sorted(map(int, Path("steps").read_text().split()))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("undisturbed"))
        return run()


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYNTHTRIAL_CHECKPOINT_SECONDS", "0")


def test_a_killed_worker_is_replaced_and_repeats_only_one_step(undisturbed):
    for step in (47, 133):
        Path(f"kill-at-{step}").touch()
    assert run() == undisturbed
    assert steps_run() == sorted([*range(2 * STEPS), 47, 133])
    assert list(Path(".dvc/tmp/synthtrial/working").iterdir()) == []


def test_after_three_kills_the_same_command_goes_on(undisturbed):
    for step in (0, 89, 90):
        Path(f"kill-at-{step}").touch()
    with pytest.raises(UserError, match="a worker was killed 3 times"):
        run()
    assert list(Path(".dvc/tmp/synthtrial/jobs").iterdir()) == []
    assert run() == undisturbed
    assert len(steps_run()) == 2 * STEPS + 3


def test_a_full_disk_is_named_and_loses_nothing(undisturbed):
    Path("fill-at-100").touch()
    with pytest.raises(UserError, match=r"job: the disk that holds .*synthtrial is full"):
        run()
    assert run() == undisturbed
    assert len(steps_run()) == 2 * STEPS + 1


def test_a_damaged_checkpoint_is_trained_again(undisturbed):
    Path("fill-at-100").touch()
    with pytest.raises(UserError):
        run()
    next(Path(".dvc").rglob("1.safetensors")).write_bytes(b"torn")
    assert run() == undisturbed


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA does not survive a fork")
def test_two_experiments_at_one_job_do_it_once(undisturbed):
    other = multiprocessing.get_context("fork").Process(target=run)
    other.start()
    assert run() == undisturbed
    other.join()
    assert other.exitcode == 0
    assert steps_run() == list(range(2 * STEPS))
