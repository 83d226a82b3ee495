"""A fit keeps several checkpoints and scores them all. Choosing comes later, so that every rule shares the fit."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import CURVE, SERIES, STEP, VALUE
from synthtrial.core.errors import UserError
from synthtrial.fidelity.distances import fid, inception_score
from synthtrial.gen.base import Checkpointed, Generator, Options, SeedSet
from synthtrial.nets.backbones import Backbone, resize
from synthtrial.nets.inference import apply, logits_of
from synthtrial.nets.loop import Phase
from synthtrial.nets.weights import load_weights, save_weights

CHECK_IMAGES = 96
MINIMISED = {"fid": "FID", "is": "minus IS", "verifier": "verifier gap"}
"""What each rule minimises."""


def save(generator: Generator, file: Path) -> None:
    save_weights(file, generator.state_dict(), {"generator": generator.options.model_dump()})


def keeping(phase: Phase, generator: Generator, out: Path) -> Phase:
    """The phase, which now also saves the generator after evenly spaced steps."""
    count = generator.options.checks
    steps = {-(-check * phase.steps // count) for check in range(1, count + 1)}

    def after_step(step: int) -> None:
        phase.after_step(step)
        if step + 1 in steps:
            save(generator, _file(out, step + 1))

    return dataclasses.replace(phase, after_step=after_step)


def files_of(fit: Path) -> dict[int, Path]:
    """A fit's checkpoints, by step."""
    return dict(sorted((int(file.stem), file) for file in fit.glob("checkpoints/*.safetensors")))


def features(
    generator: Generator, files: dict[int, Path], seeds: SeedSet, backbone: Backbone
) -> Iterator[tuple[int, np.ndarray]]:
    """Each checkpoint's step, and the features of as many images of each label in turn, all from the same noise."""
    seed, each = torch.initial_seed(), -(-CHECK_IMAGES // generator.classes)
    for step, file in files.items():
        generator.eval().load_state_dict(load_weights(file)[0])
        torch.manual_seed(seed)
        with torch.no_grad(), hardware.autocast():
            drawn = [part.images for label in range(generator.classes) for part in generator.sample(seeds, label, each)]
        yield step, apply(backbone, hardware.to_images(resize(torch.cat(drawn), generator.side)))


def scores(generator: Generator, fit: Path, seeds: SeedSet, backbone: Backbone, reference: Rows) -> pd.DataFrame:
    """FID, if there are two real images to compare with, and IS, if the backbone has classes."""
    real = apply(backbone, reference.take(slice(CHECK_IMAGES))) if len(reference) > 1 else None
    rows = []
    for step, drawn in features(generator, files_of(fit), seeds, backbone):
        if real is not None:
            rows.append((step, MINIMISED["fid"], fid(real, drawn)))
        if (logits := logits_of(backbone, drawn)) is not None:
            rows.append((step, MINIMISED["is"], -inception_score(logits)))
    return pd.DataFrame(rows, columns=CURVE)


def choose(options: Options, fit: Path, curves: pd.DataFrame) -> tuple[Path, pd.DataFrame]:
    """The weights that `choose_by` asks for, and the curves with the deciding series last."""
    rule = options.choose_by if isinstance(options, Checkpointed) else "last"
    deciding = curves[SERIES] == MINIMISED.get(rule)
    if not deciding.any():
        if rule == "is":
            raise UserError("gen.encoder has no classes, so no IS. Change it, or choose_by to fid.")
        return fit / "weights.safetensors", curves
    step = curves[STEP][deciding].iloc[curves[VALUE][deciding].argmin()]
    return _file(fit, step), pd.concat([curves[~deciding], curves[deciding]])


def _file(fit: Path, step: int) -> Path:
    return fit / "checkpoints" / f"{step}.safetensors"
