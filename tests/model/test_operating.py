import numpy as np
import pytest
from scipy.stats import binomtest

from synthtrial.model.operating import decide, operating_point


def point_for(ill, well, wanted):
    is_positive = np.arange(len(ill) + len(well)) < len(ill)
    return operating_point(np.r_[ill, well], is_positive, (len(ill), len(well)), "ill", wanted)


def test_the_threshold_and_its_rates_match_a_count_by_hand():
    point = point_for(np.arange(1, 100) / 100, np.arange(20) / 100 + 0.005, 0.95)
    assert point.threshold == pytest.approx(0.05)
    assert (point.sensitivity, point.specificity) == (95 / 99, 5 / 20)
    assert point.specificity_interval == pytest.approx(tuple(binomtest(5, 20).proportion_ci()))
    assert "Too few" not in str(point)
    assert "validation has 58 such patients" in str(point_for(np.linspace(0.1, 1, 58), [0.0], 0.95))


def test_new_positives_are_found_as_often_as_was_asked():
    rng = np.random.default_rng(0)
    found = [1 - point_for(rng.random(39), [0.0], 0.9).threshold for _ in range(500)]
    assert np.mean(found) == pytest.approx(0.9, abs=0.007)


def test_below_the_threshold_the_likeliest_other_class_wins():
    chances = np.array([[0.5, 0.3, 0.2], [0.2, 0.7, 0.1], [0.05, 0.15, 0.8]])
    assert decide(chances, 2, 0.15).tolist() == [2, 1, 2]
    assert decide(chances, 2, 0.9).tolist() == [0, 1, 1]
    assert [decide(np.array([[0.5, 0.5]]), positive, 0.5)[0] for positive in (0, 1)] == [0, 0]
