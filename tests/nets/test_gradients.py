"""A device's memory is stood in for by a limit on the images that a network takes at once."""

import numpy as np
import pytest
import torch
from torch import nn

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.errors import UserError
from synthtrial.gen.base import SeedSet
from synthtrial.gen.fitting import build
from synthtrial.nets.gradients import MeanLoss
from synthtrial.nets.loop import Objective, Phase, train
from tests.gen.test_contract import options_for


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr(hardware, "autocast", lambda: torch.autocast("cpu", enabled=False))


def trained(fits, norm=nn.Identity):
    """The weights and losses after five steps on seven images, and the sizes of the last step's parts."""
    torch.manual_seed(0)
    network, sizes = nn.Sequential(nn.Conv2d(3, 2, 1, bias=False), norm(2), nn.Flatten(), nn.Linear(8, 1)), []

    def batch(step):
        sizes.clear()
        return torch.randn(7, 3, 2, 2), torch.randn(7, 1)

    def loss(images, truth):
        sizes.append(len(images))
        value = (network(images) - truth).square().mean()
        if not fits(len(images)):
            value.backward()  # half-made gradients must not stay
            raise torch.OutOfMemoryError
        return value

    goal = Objective("loss", MeanLoss(batch, loss), [*network.parameters()], 0.1)
    curves = train(Phase(5, [goal], modules=[network]))
    return [*nn.utils.parameters_to_vector(network.parameters()).tolist(), *curves["value"]], sizes


def test_a_split_batch_ends_in_the_same_weights_and_losses():
    (split, parts), (whole, one) = trained(lambda count: count <= 2), trained(lambda count: True)
    assert (parts, one) == ([2, 2, 2, 1], [7])
    assert split == pytest.approx(whole, abs=1e-5)


def test_a_batch_with_statistics_stays_whole_if_the_host_can_hold_its_activations():
    answers = iter([True, False])
    assert trained(lambda count: next(answers, True), nn.BatchNorm2d) == trained(lambda count: True, nn.BatchNorm2d)


def test_and_is_split_if_that_is_not_enough(capsys):
    assert trained(lambda count: count <= 3, nn.BatchNorm2d)[1] == [3, 2, 2]
    assert "batch statistics from each part" in " ".join(capsys.readouterr().err.split())


def test_when_one_image_is_too_much_training_stops_with_advice():
    with pytest.raises(UserError, match="Lower the batch or the size"):
        trained(lambda count: False)


@pytest.mark.parametrize("method", ["vae", "autoencoder"])
def test_a_generator_of_reconstructions_can_split_its_batch(tmp_path, method):
    np.save(tmp_path / "seeds.npy", np.random.default_rng(0).integers(256, size=(64, 48, 48, 3), dtype=np.uint8))
    seeds = SeedSet(Rows.whole(tmp_path / "seeds.npy"), np.zeros(64, int))
    for phase in build(options_for(method, {}, 1), seeds).eval().phases(seeds):
        (goal,) = phase.objectives
        batch = goal.loss.batch(0)
        halves = [goal.loss.of(*part).item() for part in zip(*(rows.chunk(2) for rows in batch), strict=True)]
        assert sum(halves) / 2 == pytest.approx(goal.loss.of(*batch).item(), rel=1e-4)
