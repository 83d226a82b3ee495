"""How close a set of features is to a real one, and how varied it is."""

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch_fidelity.metric_prc import calculate_precision_recall_full

from synthtrial.fidelity.distances import fid, inception_score, kid

FIGURES = ("fid", "kid", "is", "precision", "recall", "density", "coverage", "diversity")
NEIGHBOURS = 3
COLLAPSE_SHARE = 0.5


def figures(real: np.ndarray, other: np.ndarray, logits: np.ndarray | None) -> dict[str, float]:
    """`FIGURES` for the features `other`, whose logits these are. NaN where there are too few images or no logits."""
    found = dict.fromkeys(FIGURES, np.nan)
    count = min(len(real), len(other))
    if count >= 2:
        found |= {"fid": fid(real, other), "kid": kid(real, other)}
        if logits is not None:
            found["is"] = inception_score(logits)
    if count > NEIGHBOURS + 1:  # with fewer, each image's neighbourhood is its whole set
        found |= _neighbourhoods(real.astype(float), other.astype(float))
    return found


def collapsed(synthetic: dict[str, float], floor: dict[str, float]) -> bool | None:
    """Whether synthetic images lie less than half as far from their nearest fellow as real images do."""
    return None if np.isnan(floor["diversity"]) else synthetic["diversity"] < COLLAPSE_SHARE * floor["diversity"]


def _neighbourhoods(real: np.ndarray, other: np.ndarray) -> dict[str, float]:
    """Precision and recall (Kynkäänniemi et al. 2019), and density and coverage (Naeem et al. 2020)."""
    precision, recall = calculate_precision_recall_full(torch.tensor(other), torch.tensor(real), NEIGHBOURS)
    inside = cdist(other, real) < _distance_to_neighbour(real, NEIGHBOURS)
    return {
        "precision": precision,
        "recall": recall,
        "density": float(inside.sum(1).mean() / NEIGHBOURS),
        "coverage": float(inside.any(0).mean()),
        "diversity": float(_distance_to_neighbour(other, 1).mean()),
    }


def _distance_to_neighbour(features: np.ndarray, rank: int) -> np.ndarray:
    return np.partition(cdist(features, features), rank, axis=1)[:, rank]
