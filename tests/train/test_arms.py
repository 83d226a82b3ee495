from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from synthtrial.core.design import Design
from synthtrial.nets.orientation import settled
from synthtrial.nets.training import fit_all
from synthtrial.outputs.verify import Synthetic
from synthtrial.train.arms import real_plans, synthetic_plans
from synthtrial.train.params import RealArms, SyntheticArms
from synthtrial.train.running import trainings_of
from synthtrial.train.threshold import class_weights
from tests.tiny import NET

LABELS = np.array([0] * 6 + [1] * 2 + [0, 1])
ROLES = pd.DataFrame({"run": 0, "image": range(10), "role": ["train"] * 8 + ["val"] * 2, "order": 0, "label": LABELS})
DESIGN = Design(ROLES.assign(subclass=LABELS), ["a", "b"], [0, 1])
IMAGES = Path("images.npy")


def test_further_real_arms_each_change_one_thing():
    params = RealArms(
        augment="with", real_arms=["class_weights", "oversampling", "downsampling"], recipe={"sampling": "natural"}
    )
    found = {
        plan.method.name: (
            plan.method.control and plan.method.control.name,
            plan.recipe.sampling,
            plan.data[0].weighted_loss,
            np.bincount(plan.data[0].real.labels).tolist(),
        )
        for plan in real_plans(DESIGN, IMAGES, params)
    }
    assert found == {
        "real+aug": (None, "natural", False, [6, 2]),
        "real+aug+class_weights": ("real+aug", "natural", True, [6, 2]),
        "real+aug+oversampling": ("real+aug", "balanced", False, [6, 2]),
        "real+aug+downsampling": ("real+aug", "natural", False, [2, 2]),
    }


def test_an_arm_with_fewer_images_gets_its_controls_augmentation(tmp_path, monkeypatch):
    """The first half of these images seems to have an up, and the whole has none."""
    monkeypatch.chdir(tmp_path)
    pictures = np.zeros((42, 16, 16, 1), np.uint8)
    pictures[:, :8] = 200
    pictures[12:] = [np.rot90(pictures[0], 1 + number // 2 % 3) for number in range(30)]
    np.save(IMAGES, pictures)
    labels = np.arange(42) % 2
    roles = pd.DataFrame({"run": 0, "image": range(42), "role": ["train"] * 40 + ["val"] * 2, "order": 0})
    design = Design(roles.assign(label=labels, subclass=labels), ["a", "b"], [0, 1])
    recipe = {"views": 1, "augmentation": {"rotation": "auto"}}
    head = {"head": {"backbone": NET, "frozen": True, "penalty": 10}}
    plans = real_plans(design, IMAGES, RealArms(augment="with", real_arms=["half_real"], recipe=recipe, models=head))
    half = plans[1].data[0].real
    assert settled(plans[1].recipe.augmentation, half.views[0], half.labels).rotation == 12
    fitted = fit_all("Heads", [job for (job,) in trainings_of(design, plans, 0).values()])
    assert [one.augmentation.rotation for one in fitted] == [180, 180]


def test_with_subclasses_the_control_is_decomposition_alone():
    design = Design(ROLES.assign(subclass=2 * LABELS + np.arange(10) % 2), ["a", "b"], [0, 0, 1, 1])
    detrac, plain = real_plans(design, IMAGES, RealArms(augment="with"))
    assert (detrac.method.name, detrac.method.control.name, detrac.data[0].parents) == (
        "real+sub+aug",
        "real+aug",
        [0, 0, 1, 1],
    )
    assert (plain.method.name, plain.data[0].parents) == ("real+aug", [0, 1])


def test_synthetic_arms_take_their_own_images_and_shares():
    verified = pd.DataFrame(
        {
            "run": 0,
            "image": range(4),
            "subclass": [0, 0, 1, 1],
            "accepted": [True, True, True, False],
            "unverified": True,
        }
    )
    made = Synthetic("gan", IMAGES, verified, for_arms=True, seed_images=8)
    params = SyntheticArms(augment="with", synthetic_share="pooled", synthetic_arms=["synthetic_only", "unverified"])
    found = {plan.method.name: plan.data[0].share for plan in synthetic_plans(DESIGN, IMAGES, params, made)}
    assert found == {
        "real+gan+aug": pytest.approx([2 / 8, 1 / 3]),
        "real+gan+aug+unverified": pytest.approx([2 / 8, 2 / 4]),
        "real+gan+aug+synthetic_only": pytest.approx([1, 1]),
    }


def test_a_tuned_threshold_mends_a_biased_classifier():
    labels = np.repeat([0, 1], [30, 10])
    second = np.r_[np.linspace(0.01, 0.1, 30), np.linspace(0.15, 0.4, 10)]
    probabilities = np.column_stack([1 - second, second])
    assert balanced_accuracy_score(labels, probabilities.argmax(1)) == 0.5
    assert balanced_accuracy_score(labels, (probabilities * class_weights(probabilities, labels)).argmax(1)) == 1


@pytest.mark.parametrize(("share", "second", "expected"), [(0.25, False, [0.25, 0]), ("pooled", True, [2 / 8, 1 / 3])])
def test_each_class_has_its_share_and_one_without_synthetic_images_has_none(share, second, expected):
    verified = pd.DataFrame({"run": 0, "image": range(3), "subclass": [0, 0, 1], "accepted": [True, True, second]})
    made = Synthetic("gan", IMAGES, verified, for_arms=True, seed_images=8)
    (plan,) = synthetic_plans(DESIGN, IMAGES, SyntheticArms(augment="with", synthetic_share=share), made)
    assert plan.data[0].shares_by_class() == pytest.approx(expected)
