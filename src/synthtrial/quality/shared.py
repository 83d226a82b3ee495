"""Real images are encoded once for a whole study, whichever runs and generators are compared with them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from synthtrial.compute.rows import Rows
from synthtrial.nets.features import View, features_of
from synthtrial.nets.params import Encoder
from synthtrial.quality.samples import Labelled, Sets, draw_samples


def with_real_features(encoder: Encoder, runs: Sequence[Sets]) -> list[Sets]:
    """Each run's sets, with the features of its sampled real images, which must all be rows of one array.

    The sample does not depend on the generator, so the next generator finds these jobs done.
    """
    wanted: list[tuple[Labelled, np.ndarray]] = []
    for synthetic, seen, unseen in runs:
        samples = draw_samples(synthetic, seen, unseen)
        real = np.sort(np.concatenate([part for each in samples for part in (each.reference, each.floor)]))
        wanted += [(seen, real[real >= len(unseen)] - len(unseen)), (unseen, real[real < len(unseen)])]
    rows = [each.images.take(positions) for each, positions in wanted if isinstance(each.images, Rows)]
    features = features_of([View(encoder, part) for part in rows])
    known = (
        replace(each, known=(positions, found[:])) for (each, positions), found in zip(wanted, features, strict=True)
    )
    return [(synthetic, next(known), next(known)) for synthetic, _, _ in runs]
