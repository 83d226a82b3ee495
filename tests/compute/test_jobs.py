import os
import time

import numpy as np
import pytest

from synthtrial.compute import hardware
from synthtrial.compute.jobs import KEEP_SECONDS, Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.errors import UserError
from synthtrial.nets.inference import extract
from synthtrial.nets.params import Encoder
from tests.tiny import NET


@pytest.fixture
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("images.npy", np.random.default_rng(0).integers(256, size=(4, 32, 32, 1), dtype=np.uint8))
    return tmp_path / "images.npy"


def features(images, rows, backbone=NET):
    return run_jobs("Features", [Job("one", extract, (Encoder(backbone=backbone), Rows(images, np.array(rows))))])[0]


def test_a_job_is_known_by_the_content_of_its_own_rows(images):
    first = features(images, [0, 1])
    written = (first / "features.npy").stat().st_mtime_ns
    array = np.load(images, mmap_mode="r+")
    array[3] = 0
    assert features(images, [0, 1]) == first
    assert (first / "features.npy").stat().st_mtime_ns == written
    array[1] = 0
    assert features(images, [0, 1]) != first


def test_a_failed_job_is_named_and_leaves_nothing(images):
    with pytest.raises(UserError, match=r"one: 'random:torchvision:alexnet' cannot take images of 32 px"):
        features(images, [0], "random:torchvision:alexnet")
    assert list((images.parent / ".dvc/tmp/synthtrial/jobs").iterdir()) == []


def test_results_that_nothing_has_used_for_long_are_cleared(images):
    old, used = features(images, [0]), features(images, [1])
    for folder in (old, used):
        os.utime(folder, (0, time.time() - KEEP_SECONDS - 60))
    features(images, [1])
    assert list(used.parent.iterdir()) == [used]


def test_a_wrong_setting_is_named(monkeypatch):
    monkeypatch.setenv("SYNTHTRIAL_WORKERS", "many")
    with pytest.raises(UserError, match="SYNTHTRIAL_WORKERS is 'many'"):
        hardware.workers()
