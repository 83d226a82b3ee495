import numpy as np

from synthtrial.compute.rows import Rows
from synthtrial.decompose.clusters import cluster
from synthtrial.decompose.params import DecomposeParams


def test_planted_clusters_are_found_largest_first_and_validation_images_move_nothing(tmp_path):
    truth = np.array([1] * 10 + [0] * 30 + [0, 1, 1])
    features = np.random.default_rng(0).normal(size=(43, 8)) + 10 * truth[:, None]
    features[-1] *= 1000  # would be a cluster of its own, if it were fitted on
    np.save(tmp_path / "features.npy", features)
    cluster(tmp_path, DecomposeParams(subclasses=2), Rows.whole(tmp_path / "features.npy"), np.arange(43) < 40, 0)
    assert np.load(tmp_path / "clusters.npy").tolist() == truth.tolist()
