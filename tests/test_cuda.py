"""Every path that moves tensors, on a GPU if there is one, and otherwise on a stand-in that is as strict."""

import contextlib
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from typer.testing import CliRunner

from synthtrial.cli.app import app
from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.gen import lora
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.fitting import Examples, TrainingData, fit_classifier
from synthtrial.nets.inference import extract
from synthtrial.nets.params import Encoder, Recipe
from tests.gen import pipelines
from tests.gen import test_contract as contract
from tests.nets import foreign
from tests.nets import test_activations as activations
from tests.pipeline import ROOT, run
from tests.stand_in import stand_in
from tests.tiny import EVERYTHING, NET, copy_study, digests, make_study

HAS_GPU = torch.cuda.is_available()
on_device = contextlib.nullcontext if HAS_GPU else stand_in
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a CUDA GPU")
LATENT = [("pretrained", {"mode": "reclass", "sampling_steps": 2, "strength": 0.5})]


@pytest.fixture
def device():
    with on_device():
        hardware.configure(1)
        yield hardware.device()


@pytest.fixture(scope="module")
def study(tmp_path_factory, export):
    head = {"train": {"pool": {"probe": {"penalty": 10, "pooling": "layers"}}}, "select": {"dynamic": []}}
    with on_device():
        changes = {"runs": 1, "data": {"source": str(export)}}
        return run(make_study(tmp_path_factory.mktemp("device"), changes, EVERYTHING, head))


def test_the_device_refuses_what_belongs_to_the_cpu(device):
    there = torch.nn.Linear(2, 2).to(device)(torch.ones(3, 2, device=device)).detach()[1:]
    with pytest.raises(RuntimeError, match="same device"):
        there + torch.ones(2)
    with pytest.raises(TypeError, match="cpu"):
        there.numpy()
    with pytest.raises(RuntimeError, match="generator"):
        torch.rand(2, device=device, generator=torch.Generator())
    assert (there * torch.tensor(2.0))[torch.tensor([0])].cpu().numpy().shape == (1, 2)


@pytest.mark.parametrize(("method", "extra"), contract.CASES + LATENT, ids=str)
def test_a_generator_fits_and_draws(device, tmp_path, monkeypatch, method, extra):
    monkeypatch.setattr(lora, "load_pipeline", lambda model: (pipelines.sdxl if extra else pipelines.pixels)())
    options = contract.options_for(method, extra, 2)
    seeds = replace(contract.half_lit(tmp_path, method, 3), names=("left", "right"))
    made = [
        contract.draw(contract.fit(tmp_path / str(turn), options, seeds), options, seeds, 2)[0]
        for turn in range(1 + HAS_GPU)
    ]
    assert len(made[0]) == 2 * (1 + seeds.labels.max())
    assert np.array_equal(made[0], made[-1])


@pytest.mark.parametrize("source", [*foreign.WRITERS, NET, "random:torchvision:squeezenet1_1"])
def test_an_encoder_is_read_and_fine_tuned(tmp_path, source, request):
    if callable(source):
        if "open_clip" in source.__name__:
            pytest.importorskip("open_clip")
        source(tmp_path)
    request.getfixturevalue("device")
    encoder = Encoder(backbone=f"local-dir:{tmp_path}" if callable(source) else source, size=32, pooling="layers")
    np.save(file := tmp_path / "images.npy", foreign.PIXELS)
    both = Examples([Rows.whole(file)], np.arange(2))
    assert np.isfinite(extract(encoder, Rows.whole(file))["layers"]).all()
    (out := tmp_path / "out").mkdir()
    fit_classifier(out, encoder, Recipe(steps=2, batch=2, checks=1), TrainingData(both, both, [0, 1], True))
    assert Classifier.load(out / "weights.safetensors")[0].probabilities(foreign.PIXELS).sum() == pytest.approx(2)


def test_last_blocks_are_trained_on_stored_activations(device, tmp_path):
    assert np.isfinite(activations.answers(tmp_path, cached=True, steps=2)).all()


def test_every_command_that_runs_a_network(study, export, device, tmp_path, monkeypatch):
    monkeypatch.chdir(study)
    few = sorted((export / "images").iterdir())[:2]
    for command in (
        ["predict", "models/best", *few, "--out", tmp_path / "answers.csv", "--explain", tmp_path / "maps"],
        ["export", "images", tmp_path / "made", "--count", 4],
        ["quality", export / "images", tmp_path / "made", "--encoder", NET],
        ["estimate"],
    ):
        result = CliRunner().invoke(app, [*map(str, command)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert len(pd.read_csv(tmp_path / "answers.csv")) == len([*(tmp_path / "maps").rglob("*.png")]) == 2


@needs_gpu
def test_a_study_repeats_on_the_gpu(study, tmp_path):
    again = run(copy_study(study, tmp_path / "again"), last="stat_test")
    assert digests(again, "data/**/*") == digests(study, "data/**/*")


@needs_gpu
def test_a_model_trained_on_the_gpu_answers_alike_on_the_cpu(study, export, tmp_path, monkeypatch):
    answers = []
    for device in ("cuda", "cpu"):
        monkeypatch.setenv("SYNTHTRIAL_DEVICE", device)
        out = tmp_path / f"{device}.csv"
        command = ["-m", "synthtrial", "predict", study / "models/best", export / "images", "--out", out]
        subprocess.run([sys.executable, *command], cwd=ROOT / "src", check=True)
        answers.append(pd.read_csv(out).filter(regex="^p_").to_numpy())
    assert np.median(np.abs(answers[0] - answers[1])) < 0.02
