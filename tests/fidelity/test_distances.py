import numpy as np
import pytest
import torch
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.metrics.pairwise import polynomial_kernel
from torch_fidelity.metric_fid import fid_features_to_statistics, fid_statistics_to_metric
from torch_fidelity.metric_kid import kid_features_to_metric

from synthtrial.core.errors import UserError
from synthtrial.fidelity.distances import fid, inception_score, kid


def two_sets(real, synthetic, features=48):
    rng = np.random.default_rng(0)
    return rng.normal(size=(real, features)), rng.normal(0.3, 1.5, size=(synthetic, features))


@pytest.mark.parametrize("counts", [(2, 2), (20, 20), (5, 48), (200, 30)])
def test_fid_equals_torch_fidelity_with_and_without_the_shortcut(counts):
    sets = two_sets(*counts)
    statistics = (fid_features_to_statistics(torch.from_numpy(rows)) for rows in sets)
    (expected,) = fid_statistics_to_metric(*statistics, verbose=False).values()
    assert fid(*sets) == pytest.approx(expected, rel=1e-6)


def test_fid_of_a_shifted_set_is_the_squared_shift():
    real, _ = two_sets(10, 10)
    assert fid(real, real + 0.5) == pytest.approx(48 * 0.25)


@pytest.mark.parametrize("count", [2, 30])
def test_kid_is_the_unbiased_squared_mmd(count):
    real, synthetic = two_sets(count, count)
    apart = ~np.eye(count, dtype=bool)
    within = polynomial_kernel(real)[apart].mean() + polynomial_kernel(synthetic)[apart].mean()
    assert kid(real, synthetic) == pytest.approx(within - 2 * polynomial_kernel(real, synthetic).mean())


def test_kid_draws_the_subsets_of_torch_fidelity():
    real, synthetic = two_sets(50, 12)
    sets = map(torch.from_numpy, (synthetic, real))
    expected = kid_features_to_metric(*sets, kid_subset_size=12, kid_subsets=5, verbose=False)
    assert kid(real, synthetic) == pytest.approx(expected["kernel_inception_distance_mean"])


def test_kid_takes_unequal_sets():
    # Every kernel value is known for constant sets: (1 + 1)³ within the ones, and 1 elsewhere.
    assert kid(np.zeros((3, 4)), np.ones((50, 4))) == pytest.approx(1 + 8 - 2)


def test_inception_score_is_the_exponential_of_the_mean_divergence():
    logits, _ = two_sets(3, 3)
    chances = softmax(logits, axis=1)
    assert inception_score(logits) == pytest.approx(np.exp(entropy(chances, chances.mean(0), axis=1).mean()))


@pytest.mark.parametrize("distance", [fid, kid])
@pytest.mark.parametrize("count", [0, 1])
def test_too_few_images_are_refused(distance, count):
    with pytest.raises(UserError, match="two or more"):
        distance(*two_sets(count, 5))
