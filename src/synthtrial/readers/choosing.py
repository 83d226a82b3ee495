"""The images of a readers' test: as many real as synthetic ones of each class, alike in size and processing."""

from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute import hardware
from synthtrial.core.columns import GROUP, IMAGE, LABEL
from synthtrial.core.design import in_turn, rank_in_class
from synthtrial.core.errors import UserError
from synthtrial.core.files import Images, open_images, side_of
from synthtrial.nets.backbones import resize
from synthtrial.outputs.readers import Item, Key
from synthtrial.outputs.verify import ACCEPTED, COPY, SYNTHETIC, VerifyOutput
from synthtrial.readers.collecting import pixels_of


def choose(made: VerifyOutput, crops: Path, classes: list[str], count: int, drawn_at: int | None, seed: int) -> Key:
    """Up to `count` images of each kind, at random from all runs, in a random order.

    Real images are training and validation images, one a patient. Synthetic ones are accepted, and are no copies.
    """
    rng, copies = np.random.default_rng(seed), made.nearest.load().query(COPY)[SYNTHETIC]
    synthetic = made.verified.load().query(ACCEPTED)
    kinds = {
        True: synthetic[~synthetic[IMAGE].isin(copies)].sample(frac=1, random_state=rng),
        False: made.generated.real.load()
        .drop_duplicates(IMAGE)
        .sample(frac=1, random_state=rng)
        .drop_duplicates(GROUP),
    }
    available = np.min([np.bincount(rows[LABEL], minlength=len(classes)) for rows in kinds.values()], axis=0)
    labels = np.repeat(np.arange(len(classes)), available)
    quota = np.bincount(labels[in_turn(labels, count)], minlength=len(classes))
    if quota.sum() < 2:
        raise UserError(
            f"{made.generated.generator} has under two accepted images that are not copies of real ones, so there is "
            "nothing to judge. Name another with --generator."
        )
    chosen = pd.concat(
        rows[rank_in_class(rows["label"].to_numpy()) < quota[rows["label"]]].assign(synthetic=kind)
        for kind, rows in kinds.items()
    ).sample(frac=1, random_state=rng)
    items = [Item(*row) for row in chosen[["synthetic", IMAGE, LABEL]].itertuples(index=False)]
    real = open_images(crops)
    side, pixels = side_of(real), pixels_of(items, real, open_images(made.generated.images))
    return Key(made.generated.generator, classes, side, min(drawn_at or side, side), pixels, items)


def shown(key: Key, real: Images, synthetic: Images) -> list[Images]:
    """Real images take the way that synthetic ones took, through the generator's side, or sharpness would tell."""

    def softened(image: Images) -> Images:
        pixels = hardware.to_device(np.array(image[None]))
        return hardware.to_images(resize(resize(pixels, key.drawn_at), key.side))[0]

    return [synthetic[item.image] if item.synthetic else softened(real[item.image]) for item in key.items]
