import numpy as np
import pandas as pd
import pytest

from synthtrial.outputs.methods import Comparison
from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import align
from synthtrial.sweep import choosing, planning

IMAGES = np.arange(4000)
LABELS = pd.DataFrame({"image": IMAGES, "label": np.array(["a", "b"])[IMAGES % 2], "group": IMAGES})


def answers(method, run, error):
    """Wrong on this share of the images, and on the same ones first."""
    called = IMAGES % 2 ^ (error * len(IMAGES) > IMAGES)
    columns = {"prediction": np.array(["a", "b"])[called], "p_a": 0.8 - 0.6 * called, "p_b": 0.2 + 0.6 * called}
    return pd.DataFrame({"method": method, "run": run, "image": IMAGES, **columns})


def trial_of(errors):
    parts = [answers(method, run, error) for method, error in errors.items() for run in range(3)]
    return align(pd.concat(parts), LABELS, StatsParams())


def test_an_error_that_halves_with_four_times_the_images():
    trial = trial_of({"0/c": 0.4, "1/c": 0.2, "2/c": 0.1, "0/s": 0.2, "1/s": 0.2, "2/s": 0.2})
    table = planning.plan(planning.Curve(trial, np.array([10, 40, 160])), "c", ["s"])
    found = dict(list(table.groupby("question")))
    assert found["exponent"]["value"].item() == pytest.approx(0.5, abs=0.01)
    assert found["gain"]["real_images"].tolist() == [320, 640]
    assert found["gain"]["value"].tolist() == pytest.approx([0.1 - 0.1 / 2**0.5, 0.05], abs=0.001)
    assert found["worth"]["value"].tolist() == pytest.approx([30, 0, -120], abs=0.5)
    assert 20 < found["worth"]["ci_low"].iloc[0] < 30 < found["worth"]["ci_high"].iloc[0] < 45


def test_a_flat_curve_values_no_synthetic_image():
    trial = trial_of({"0/c": 0.2, "1/c": 0.2, "0/s": 0.1, "1/s": 0.1})
    assert "worth" not in set(planning.plan(planning.Curve(trial, np.array([10, 40])), "c", ["s"])["question"])


def test_each_run_takes_the_point_that_its_own_validation_prefers_whatever_the_test_says():
    def held_out(errors):
        parts = [answers(method, run, errors[run] if method == "s" else 0.3) for method in "sc" for run in range(3)]
        return pd.concat(parts).assign(label=lambda table: table["image"] % 2)

    points = [held_out([0.1, 0.3, 0.3]), held_out([0.2, 0.2, 0.2])]
    chosen = choosing.best_points(points, ["c", "s"], [0, 1, 2])
    assert chosen.query("method == 's'")["point"].tolist() == [0, 1, 1]
    trial = trial_of({"0/c": 0.25, "1/c": 0.25, "0/s": 0.1, "1/s": 0.4})
    (found,) = choosing.score_choice(trial, chosen, [Comparison("s", "c", "augmented")]).itertuples()
    assert (found.score, found.control_score) == pytest.approx((0.7, 0.75))
    apart = [points[0].query("image < 10"), points[1].query("image >= 10")]
    assert choosing.best_points(apart, ["c", "s"], [0, 1, 2]) is None
