"""The jobs that fit a generator and draw from it."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from synthtrial.compute import hardware
from synthtrial.compute.jobs import advance
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import CURVE, LABEL
from synthtrial.core.errors import UserError
from synthtrial.core.files import channels_of, side_of
from synthtrial.gen import checkpoints
from synthtrial.gen.base import Generator, Options, SeedSet
from synthtrial.gen.registry import GENERATORS
from synthtrial.nets.backbones import resize
from synthtrial.nets.inference import load_encoder
from synthtrial.nets.loop import place, train
from synthtrial.nets.params import Encoder
from synthtrial.nets.weights import load_weights
from synthtrial.outputs.generate import DRAW, SOFT, WEIGHT


def build(options: Options, seeds: SeedSet) -> Generator:
    side, channels = side_of(seeds.rows), channels_of(seeds.rows)
    generator = GENERATORS[options.method](options, side, channels, int(seeds.labels.max()) + 1)
    place(generator)
    return generator


def load(options: Options, weights: Path, seeds: SeedSet) -> Generator:
    state, description = load_weights(weights)
    generator = build(options, seeds)
    try:
        generator.load_state_dict(state)
    except RuntimeError:
        raise UserError(f"{weights} does not fit this generator's parameters. It was saved as {description}.") from None
    return generator.eval()


def fit_generator(
    out: Path, options: Options, seeds: SeedSet, encoder: Encoder, reference: Rows | None, version: str = ""
) -> None:
    """A job: `weights.safetensors` and `curves.parquet`.

    With a `reference`, real images outside the seed set, it also keeps checkpoints, whose scores join the curves.
    `version` is `Generator.version`, and only names the job.
    """
    generator = build(options, seeds).train()
    backbone = None if reference is None else load_encoder(encoder, generator.side)
    curves = [
        train(phase if reference is None else checkpoints.keeping(phase, generator, out))
        for phase in generator.phases(seeds)
    ]
    checkpoints.save(generator, out / "weights.safetensors")
    if backbone is not None and reference is not None:
        curves.append(checkpoints.scores(generator, out, seeds, backbone, reference))
    curves = [part for part in curves if len(part)] or [pd.DataFrame(columns=CURVE)]
    pd.concat(curves).to_parquet(out / "curves.parquet", index=False)


def draw(
    out: Path,
    options: Options,
    weights: Path,
    seeds: SeedSet,
    counts: list[int],
    version: str = "",
    shown: bool = False,
) -> None:
    """A job: `images.npy` at the seed set's size, `provenance.parquet`, perhaps `files/` and, if `shown`, `strips.npy`.

    The table's columns are label, draw (its number within the label), first and second (positions of its parents
    in the seed set, or -1) and weight. With soft labels, `soft_N` is the probability of label N.
    """
    generator = load(options, weights, seeds)
    images, tables, strips = [], [], []
    with torch.no_grad(), hardware.autocast():
        for label, sample in generator.draw(seeds, counts, out / "files"):
            size = len(sample.images)
            images.append(hardware.to_images(resize(sample.images, generator.side)))
            first, second = np.full((2, size), -1) if sample.parents is None else sample.parents.T
            weight = np.nan if sample.weight is None else sample.weight
            table = pd.DataFrame({LABEL: label, "first": first, "second": second, WEIGHT: weight})
            tables.append(table.join(pd.DataFrame(sample.soft).add_prefix(SOFT)))
            advance(size)
        for label in np.flatnonzero(counts).tolist() if shown else ():
            if (strip := generator.illustrate(seeds, label)) is not None:
                strips.append(hardware.to_images(resize(strip, generator.side)))
    np.save(out / "images.npy", np.concatenate(images))
    table = pd.concat(tables, ignore_index=True)
    table.assign(**{DRAW: table.groupby(LABEL).cumcount()}).to_parquet(out / "provenance.parquet")
    if strips:
        np.save(out / "strips.npy", np.stack(strips))
