import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from synthtrial.select.calibration import combine, fit_stack, fit_temperature
from synthtrial.select.combining import cross_fit
from synthtrial.select.dynamic import METHODS, answer


def both(positive):
    return np.stack([1 - positive, positive], axis=-1)


def test_the_temperature_undoes_overconfidence_and_stays_finite_on_a_perfect_score():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 2, 4000)
    labels = (rng.random(4000) < expit(odds)).astype(int)
    temperature = fit_temperature(both(expit(2 * odds)), labels)
    assert temperature == pytest.approx(2, rel=0.1)
    assert combine(both(expit(2 * odds))[None], temperature=2)[:, 1] == pytest.approx(expit(odds), abs=1e-3)
    # Platt's target for ten images a class is 11/12.
    perfect, labels = both(np.repeat([0.2, 0.8], 10)), np.repeat([0, 1], 10)
    assert combine(perfect[None], temperature=fit_temperature(perfect, labels))[-1, 1] == pytest.approx(
        11 / 12, abs=1e-3
    )


def test_stacking_trusts_the_member_that_knows_and_spares_a_class_that_it_never_saw():
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 3
    opinions = softmax(
        np.stack([3 * np.eye(3)[labels], np.zeros((600, 3))]) + rng.normal(size=(2, 600, 3)) * [[[1]], [[4]]], -1
    )
    known = np.flatnonzero(labels < 2)
    weight, bias = fit_stack(opinions[:, known], labels[known])
    assert weight[0, 0] > 5 * weight[0, 3]
    assert not bias.any()
    right = [
        (chances.argmax(1) == labels)[labels == 2].mean()
        for chances in (combine(opinions, stack=(weight, bias)), opinions.mean(0))
    ]
    assert right[0] > 0.9 > right[1]


def test_no_validation_image_is_answered_by_a_model_of_its_own_patient():
    groups = np.arange(12) // 2

    def learn(known):
        return np.isin(np.r_[groups, 0, 5], groups[known]).astype(float)

    assert cross_fit(learn, groups, np.full(14, 0.5)).tolist() == [0] * 12 + [1, 1]
    assert cross_fit(lambda known: np.ones(3), np.zeros(2, int), np.full(3, 0.5)).tolist() == [0.5, 0.5, 1]


@pytest.mark.parametrize("name", METHODS)
def test_deslib_finds_each_members_region_even_with_a_class_missing(name):
    rng = np.random.default_rng(0)
    labels, region = rng.integers(2, size=300), np.arange(300) % 3
    places = 10 * np.eye(3)[region] + rng.normal(size=(300, 3))
    opinions = np.stack([0.1 + 0.7 * np.eye(3)[labels ^ (region != member)] for member in range(3)])
    chances = answer(name, places, opinions, np.arange(200), labels[:200])
    assert (chances.argmax(1) == labels)[200:].mean() > 0.95
    assert (opinions.mean(0).argmax(1) == labels).mean() == 0
    assert chances.sum(1) == pytest.approx(1)


@pytest.mark.parametrize("how", [{}, {"picks": np.array([1, 0, 1])}, {"stack": (np.eye(2, 4).tolist(), [0.0, 1.0])}])
def test_arrays_and_tensors_are_combined_alike(how):
    opinions = np.random.default_rng(0).dirichlet([1, 1], (2, 3)).astype(np.float32)
    on_tensors = how | {"picks": torch.tensor(how["picks"])} if "picks" in how else how
    found = combine(torch.tensor(opinions), temperature=0.5, xp=torch, **on_tensors)
    plain = combine(opinions, **how)
    assert found.numpy() == pytest.approx(plain**2 / (plain**2).sum(1, keepdims=True), abs=1e-6)
