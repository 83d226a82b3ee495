"""Real images are encoded once for a whole study, whichever runs and generators are compared with them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.nets.inference import extract
from synthtrial.nets.params import Encoder
from synthtrial.quality.samples import Labelled, Sets, draw_samples

IMAGES_A_JOB = 256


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
    (path,) = {part.path for part in rows}
    union = np.unique(np.concatenate([part.index for part in rows]))
    parts = np.split(union, range(IMAGES_A_JOB, len(union), IMAGES_A_JOB))
    jobs = [Job(encoder.backbone, extract, (encoder, Rows(path, part)), steps=len(part)) for part in parts]
    features = np.concatenate([np.load(folder / "features.npy") for folder in run_jobs("Real features", jobs)])
    known = (
        replace(each, known=(positions, features[np.searchsorted(union, part.index)]))
        for (each, positions), part in zip(wanted, rows, strict=True)
    )
    return [(synthetic, next(known), next(known)) for synthetic, _, _ in runs]
