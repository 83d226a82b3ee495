"""FID, KID and the Inception Score, with torch-fidelity's values, for as few as two images a set."""

import numpy as np
import torch
from torch_fidelity import KEY_METRIC_ISC_MEAN, KEY_METRIC_KID_MEAN
from torch_fidelity.metric_isc import isc_features_to_metric
from torch_fidelity.metric_kid import kid_features_to_metric

from synthtrial.core.errors import UserError

KID_SUBSET = 1000
KID_MOST_SUBSETS = 100


def fid(real: np.ndarray, synthetic: np.ndarray) -> float:
    """The Fréchet distance (Heusel et al. 2017). It grows as sets shrink, so compare it only at equal counts."""
    sets = _checked(real), _checked(synthetic)
    # With covariances A'A and B'B, the trace of the root of their product is the sum of the singular values of AB',
    # which is a far smaller matrix when there are fewer images than features. With more, A'A is R'R from A's QR.
    a, b = ((rows - rows.mean(0)) / (len(rows) - 1) ** 0.5 for rows in sets)
    a, b = (np.asarray(np.linalg.qr(rows, mode="r")) if len(rows) > rows.shape[1] else rows for rows in (a, b))
    shift = np.square(sets[0].mean(0) - sets[1].mean(0)).sum()
    return max(0.0, float(shift + np.square(a).sum() + np.square(b).sum() - 2 * np.linalg.svdvals(a @ b.T).sum()))


def kid(real: np.ndarray, synthetic: np.ndarray) -> float:
    """The unbiased kernel distance (Bińkowski et al. 2018), over enough subsets to draw each image about once."""
    size = min(len(real), len(synthetic), KID_SUBSET)
    sets = _checked(synthetic), _checked(real)
    subsets = min(KID_MOST_SUBSETS, -(-max(len(real), len(synthetic)) // size))
    found = kid_features_to_metric(*map(torch.tensor, sets), kid_subset_size=size, kid_subsets=subsets, verbose=False)
    return found[KEY_METRIC_KID_MEAN]


def inception_score(logits: np.ndarray) -> float:
    """The Inception Score (Salimans et al. 2016) in one split, as ten would leave small sets a few images each."""
    return isc_features_to_metric(torch.tensor(_checked(logits)), splits=1)[KEY_METRIC_ISC_MEAN]


def _checked(rows: np.ndarray) -> np.ndarray:
    if len(rows) < 2:
        raise UserError(f"FID, KID and the Inception Score need two or more images a set, but one has {len(rows)}.")
    return np.ascontiguousarray(rows, np.float64)
