"""What is odd about the decoded pixels."""

from collections.abc import Iterator

import numpy as np

from synthtrial.data.auditing.dataset import Dataset
from synthtrial.data.finding.entries import count, some


def pixel_problems(dataset: Dataset) -> Iterator[str]:
    pictures = dataset.pictures
    if len(depths := sorted({picture.bits for picture in pictures} - {0})) > 1:
        examples = (f"{bits} in {next(p.entry.origin for p in pictures if p.bits == bits)}" for bits in depths)
        yield (
            f"16-bit files use different numbers of bits ({', '.join(examples)}), and each was scaled by its own."
            " Look at their brightness with `synthtrial check --dump`."
        )
    if blank := [p.entry.origin for p in pictures if p.thumbnail.min() == p.thumbnail.max()]:
        yield f"{count(len(blank), 'image')} of a single colour: {some(blank)}."
    masked = [picture for picture in pictures + dataset.mask_set if picture.entry.masks]
    corners = [dataset.store.mask(picture)[:: dataset.store.side - 1, :: dataset.store.side - 1] for picture in masked]
    if masked and np.mean(corners) > 0.5:
        yield "Most masks cover the corners of their image. Black must mean outside: check that they are not inverted."
