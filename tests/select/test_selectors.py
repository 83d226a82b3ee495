from typing import get_args

import numpy as np
import pytest

from synthtrial.outputs.methods import Method
from synthtrial.select.choosing import HeldOut
from synthtrial.select.params import SelectorName
from synthtrial.select.selectors import SELECTORS, fit_selector, label_examples
from synthtrial.select.systems import Member, Selection, System

# Three members' probability of the true class, 1, for three images: two are right, one is right, none is right.
TRUE = np.array([[0.6, 0.1, 0.2], [0.9, 0.2, 0.4], [0.3, 0.7, 0.1]])
OPINIONS = np.stack([1 - TRUE, TRUE], axis=-1)


def pairs(labelling, seed=0):
    return list(zip(*label_examples(OPINIONS, np.ones(3, int), labelling, seed), strict=True))


def test_the_three_labellings():
    assert pairs("conf") == [(0, 1), (1, 2), (2, 1)]
    assert pairs("copy") == [(0, 0), (0, 1), (1, 2), (2, 1)]
    assert {pair for seed in range(20) for pair in pairs("rand", seed)} == set(pairs("copy"))


@pytest.mark.parametrize("name", get_args(SelectorName))
def test_each_selector_learns_whom_to_trust_and_copes_with_one_target(name):
    members = np.arange(120) % 3
    descriptors = np.random.default_rng(0).normal(size=(120, 6)) + 8 * np.eye(3).repeat(2, axis=1)[members]
    assert (fit_selector(name, descriptors[:90], members[:90], 0).predict(descriptors[90:]) == members[90:]).all()
    assert set(fit_selector(name, descriptors[:3], np.full(3, 2), 0).predict(descriptors)) == {2}
    assert len(SELECTORS) == 10


def test_a_system_votes_or_follows_its_picks():
    members = [Member(str(number), None, opinion) for number, opinion in enumerate(OPINIONS)]
    assert System("vote", members).probabilities[:, 1] == pytest.approx([0.6, 1 / 3, 0.7 / 3])
    assert System("pick", members, Selection("svm", *[None] * 5, np.array([1, 2, 0]))).probabilities[:, 1].tolist() == [
        0.9,
        0.7,
        0.2,
    ]


def test_a_rival_needs_a_clear_lead_over_many_patients():
    labels = np.arange(100) % 2

    def wrong_on(count):
        return System(
            Method("member", model=f"{count} wrong"),
            [Member("one", None, np.eye(2)[labels ^ (np.arange(100) < count)])],
        )

    patients, one_patient = (
        HeldOut(np.arange(100), labels, groups) for groups in (np.arange(100), np.arange(100) // 10)
    )
    assert patients.score(wrong_on(10)) == 0.9
    assert patients.best(wrong_on(10), [wrong_on(7)]).method.model == "10 wrong"
    assert patients.best(wrong_on(10), [wrong_on(4), wrong_on(2)]).method.model == "2 wrong"
    assert one_patient.best(wrong_on(10), [wrong_on(2)]).method.model == "10 wrong"
