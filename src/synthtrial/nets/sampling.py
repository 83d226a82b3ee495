"""Which image fills each place of each batch, planned before training.

An arm and its control get the same plan. The synthetic arm then swaps some places for synthetic images of the same
subclass, so steps, class balance and every remaining real image are identical.
"""

import numpy as np


def plan_batches(labels: np.ndarray, steps: int, batch: int, *, balanced: bool, seed: int) -> np.ndarray:
    """Positions in `labels`, as (steps, batch). No image returns before the others of its kind have had a turn."""
    rng = np.random.default_rng(seed)
    if not balanced:
        return cycle(np.arange(len(labels)), steps * batch, rng).reshape(steps, batch)
    wanted = cycle(np.unique(labels), steps * batch, rng)
    return _fill(wanted, labels, rng).reshape(steps, batch)


def plan_swaps(
    planned: np.ndarray, synthetic: np.ndarray, share: np.ndarray, seed: int, *, first: bool = False
) -> np.ndarray:
    """For each place, the position of the synthetic image that takes it, or -1.

    `planned` holds the label of each place, `synthetic` that of each synthetic image, and `share[label]` the chance.
    With `first`, that share of the steps is wholly synthetic, from the first step on.
    """
    rng = np.random.default_rng([seed, 1])
    draws = np.arange(len(planned))[:, None] / len(planned) if first else rng.random(planned.shape)
    swapped = (draws < share[planned]) & np.isin(planned, synthetic)
    swaps = np.full(planned.shape, -1)
    swaps[swapped] = _fill(planned[swapped], synthetic, rng)
    return swaps


def cycle(items: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` items, from one shuffle after another."""
    return rng.permuted(np.tile(items, (count // len(items) + 1, 1)), axis=1).ravel()[:count]


def _fill(wanted: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    positions = np.empty(len(wanted), int)
    for label in np.unique(wanted):
        places = wanted == label
        positions[places] = cycle(np.flatnonzero(labels == label), places.sum(), rng)
    return positions
