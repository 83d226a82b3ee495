"""The jobs that fit a generator and draw from it."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from synthtrial.compute import hardware
from synthtrial.compute.jobs import advance
from synthtrial.compute.rows import Rows
from synthtrial.core.errors import UserError
from synthtrial.fidelity.distances import fid, inception_score
from synthtrial.gen.base import Checkpointed, Generator, Options, SeedSet
from synthtrial.gen.registry import GENERATORS
from synthtrial.nets.backbones import resize
from synthtrial.nets.inference import apply, load_encoder, logits_of
from synthtrial.nets.loop import Checks, place, train
from synthtrial.nets.params import Encoder
from synthtrial.nets.weights import load_weights, save_weights

CHECK_IMAGES = 96


def build(options: Options, seeds: SeedSet) -> Generator:
    _, side, _, channels = seeds.rows.shape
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


def fit_generator(out: Path, options: Options, seeds: SeedSet, encoder: Encoder, reference: Rows | None) -> None:
    """A job: `weights.safetensors` and `curves.parquet`. `reference` holds real images outside the seed set."""
    generator = build(options, seeds).train()
    checks = None
    if isinstance(options, Checkpointed) and options.choose_by != "last" and reference is not None:
        checks = _checks(generator, options, seeds, encoder, reference)
    curves = [train(phase, checks) for phase in generator.phases(seeds)]
    pd.concat(curves or [pd.DataFrame(columns=["step", "series", "value"])]).to_parquet(out / "curves.parquet")
    save_weights(out / "weights.safetensors", generator.state_dict(), {"generator": options.model_dump()})


def draw(out: Path, options: Options, weights: Path, seeds: SeedSet, counts: list[int]) -> None:
    """A job: `images.npy` at the seed set's size, `provenance.parquet`, and `strips.npy` if the method has them.

    The table's columns are label, draw (its number within the label), first and second (positions of its parents
    in the seed set, or -1) and weight.
    """
    generator = load(options, weights, seeds)
    images, tables, strips = [], [], []
    with torch.no_grad(), hardware.autocast():
        for label, count in enumerate(counts):
            for sample in generator.sample(seeds, label, count):
                size = len(sample.images)
                images.append(hardware.to_images(resize(sample.images, generator.side)))
                first, second = np.full((2, size), -1) if sample.parents is None else sample.parents.T
                weight = np.nan if sample.weight is None else sample.weight
                tables.append(pd.DataFrame({"label": label, "first": first, "second": second, "weight": weight}))
                advance(size)
            if (strip := generator.illustrate(seeds, label)) is not None:
                strips.append(hardware.to_images(resize(strip, generator.side)))
    np.save(out / "images.npy", np.concatenate(images))
    table = pd.concat(tables, ignore_index=True)
    table.assign(draw=table.groupby("label").cumcount()).to_parquet(out / "provenance.parquet")
    if strips:
        np.save(out / "strips.npy", np.stack(strips))


def _checks(generator: Generator, options: Checkpointed, seeds: SeedSet, encoder: Encoder, reference: Rows) -> Checks:
    backbone = load_encoder(encoder, generator.side)
    if options.choose_by == "is" and backbone.top is None:
        raise UserError(f"'{encoder.backbone}' has no classes, so no IS. Change gen.encoder, or choose_by to fid.")
    real = apply(backbone, reference.take(slice(CHECK_IMAGES))) if options.choose_by == "fid" else None
    seed = torch.initial_seed()

    def score() -> float:
        # The same noise at every check, and none taken from training's stream.
        with torch.random.fork_rng(devices=[0] if hardware.device().type == "cuda" else []):
            torch.manual_seed(seed)
            with torch.no_grad(), hardware.autocast():
                each = -(-CHECK_IMAGES // generator.classes)
                samples = [part for label in range(generator.classes) for part in generator.sample(seeds, label, each)]
        drawn = apply(
            backbone, hardware.to_images(resize(torch.cat([part.images for part in samples]), generator.side))
        )
        return fid(real, drawn) if real is not None else -inception_score(np.asarray(logits_of(backbone, drawn)))

    return Checks("FID" if real is not None else "minus IS", generator, score, options.checks)
