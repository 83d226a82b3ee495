"""How close a set of features is to a real one, and how varied it is."""

import numpy as np

from synthtrial.fidelity.distances import fid, inception_score, kid
from synthtrial.outputs.verify import COVERAGE, DENSITY, DIVERSITY, FID, FIGURES, IS, KID, PRECISION, RECALL

NEIGHBOURS = 3
COLLAPSE = {DIVERSITY: 1 / 2, RECALL: 1 / 6, COVERAGE: 1 / 6}
"""The share of its floor under which each figure shows a collapse."""


def figures(real: np.ndarray, other: np.ndarray, logits: np.ndarray | None) -> dict[str, float]:
    """`FIGURES` for the features `other`, whose logits these are. NaN where there are too few images or no logits."""
    found = dict.fromkeys(FIGURES, np.nan)
    count = min(len(real), len(other))
    if count >= 2:
        found |= {FID: fid(real, other), KID: kid(real, other)}
        if logits is not None:
            found[IS] = inception_score(logits)
    if count > NEIGHBOURS + 1:  # with fewer, each image's neighbourhood is its whole set
        found |= _neighbourhoods(real.astype(float), other.astype(float))
    return found


def collapsed(synthetic: dict[str, float], floor: dict[str, float]) -> bool | None:
    """Whether synthetic images crowd together, or miss most real ones. One image with varied noise only misses them."""
    if np.isnan(floor[DIVERSITY]):
        return None
    return any(synthetic[name] < share * floor[name] for name, share in COLLAPSE.items())


def _neighbourhoods(real: np.ndarray, other: np.ndarray) -> dict[str, float]:
    """Precision and recall (Kynkäänniemi et al. 2019), and density and coverage (Naeem et al. 2020)."""
    count, distances = len(real), _distances(np.concatenate([real, other]))
    across = distances[count:, :count]
    among_real, among_other = np.sort(distances[:count, :count]), np.sort(distances[count:, count:])
    inside = across < among_real[:, NEIGHBOURS]
    return {
        PRECISION: float((across <= among_real[:, NEIGHBOURS]).any(1).mean()),
        RECALL: float((among_other[:, NEIGHBOURS] >= across.T).any(1).mean()),
        DENSITY: float(inside.sum(1).mean() / NEIGHBOURS),
        COVERAGE: float(inside.any(0).mean()),
        DIVERSITY: float(among_other[:, 1].mean()),
    }


def _distances(features: np.ndarray) -> np.ndarray:
    """From one matrix product, in which repeated rows stand once, so that copies stay exactly as far from all else."""
    firsts: dict[bytes, int] = {}
    kept, place = np.unique(
        [firsts.setdefault(row.tobytes(), n) for n, row in enumerate(features)], return_inverse=True
    )
    centred = features[kept] - features.mean(0)
    products = centred @ centred.T
    squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    return np.sqrt(squares.clip(0))[np.ix_(place, place)]
