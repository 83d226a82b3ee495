"""The interface for notebooks and scripts. docs/python.md has examples. Bad input raises `UserError`."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synthtrial.core.columns import GROUP, IMAGE, LABEL, RUN, SUBCLASS
from synthtrial.core.errors import UserError
from synthtrial.core.files import Images
from synthtrial.core.params import validate
from synthtrial.core.seeds import seed_for
from synthtrial.core.terminal import notices, progress
from synthtrial.data.decoding.decode import open_image, square, with_channels
from synthtrial.data.decoding.depth import Unreadable
from synthtrial.data.decoding.params import BIT_DEPTH, Scaling
from synthtrial.data.reading import read_folder
from synthtrial.export.drawing import Drawer, seeded
from synthtrial.export.images import export_images
from synthtrial.gen import fitting
from synthtrial.gen.registry import GENERATORS, AnyOptions
from synthtrial.gen.units import units_of
from synthtrial.model.inputs import Sources, is_converted, listed, name_of
from synthtrial.model.loaded import Model
from synthtrial.model.operating import OperatingPoint
from synthtrial.nets.params import Encoder
from synthtrial.outputs.generate import SEEN
from synthtrial.outputs.methods import METHOD
from synthtrial.stats.compare import compare_predictions
from synthtrial.stats.params import StatsParams

__all__ = ["Generator", "Model", "OperatingPoint", "Samples", "UserError", "compare", "fit_generator"]

UNLABELLED = "images"
_OF_STUDIES = {"count", "source", "choose_by", "checks"}


@dataclass(frozen=True)
class Samples:
    images: Images
    table: pd.DataFrame
    """A row an image: label, parent_a and parent_b (positions among the real images, or -1), weight, similarity."""


class Generator:
    """What `fit_generator` returns. Its weights and real images lie in a temporary folder, which goes with it."""

    def __init__(self, drawer: Drawer, folder: tempfile.TemporaryDirectory[str]) -> None:
        self.classes, self._drawer, self._folder = drawer.classes, drawer, folder

    def sample(self, count: int, *, seed: int = 0) -> Samples:
        """`count` images a class, without those that are flagged as copies of real ones."""
        rounds = list(self._drawer.rounds(count, seed))
        table = pd.concat([part.table for part in rounds], ignore_index=True)
        images = np.concatenate([part.images for part in rounds])
        return Samples(images, table.assign(**{LABEL: np.take(self.classes, table[LABEL])}))

    def export(self, folder: Path | str, count: int, *, seed: int = 0) -> None:
        """The same images as files in a new folder, as `synthtrial export images` writes them."""
        export_images(self._drawer, count, seed, Path(folder))


def fit_generator(
    images: Sources,
    labels: Iterable[object] | None = None,
    *,
    method: str = "projected",
    side: int = 64,
    seed: int = 0,
    **options: object,
) -> Generator:
    """Learn from a folder or archive, whose classes are found as in a study, or from files or arrays with `labels`.

    Images are resized to `side`. `options` are those of the method in `gen.generators`, such as `steps`.
    It learns from every image given, so leave out the patients that you will test on.
    """
    if unused := sorted(_OF_STUDIES & set(options)):
        raise UserError(f"'{unused[0]}' only has a meaning in a study. Leave it out.")
    if method in GENERATORS and GENERATORS[method].hands_over:
        raise UserError(
            f"The method '{method}' hands over images that were made elsewhere, so there is nothing to fit."
        )
    settings = _checked({"method": method, **options}, AnyOptions)
    pixels, names = _read(images, labels, side)
    classes, subclass, sizes = np.unique(names, return_inverse=True, return_counts=True)
    if sizes.min() < 2:
        raise UserError(f"The class '{classes[sizes.argmin()]}' has one image. A generator needs at least two.")
    rows = np.arange(len(pixels))
    real = pd.DataFrame({RUN: 0, IMAGE: rows, SUBCLASS: subclass, GROUP: rows, SEEN: True})
    folder = tempfile.TemporaryDirectory(prefix="synthtrial-")
    made, each = Path(folder.name), list(range(len(classes)))
    np.save(made / "real.npy", pixels)
    with progress() as bar:
        for unit in bar.track(units_of(settings, real, sizes), description="Fitting"):
            (out := made / f"fit{unit.number}").mkdir()
            with seeded(seed_for(seed, "fit", unit.subclasses)):
                fitting.fit_generator(out, settings.for_fitting(), unit.seed_set(made / "real.npy"), Encoder(), None)
            unit.weights_in(made).parent.mkdir(exist_ok=True)
            (out / "weights.safetensors").rename(unit.weights_in(made))
    return Generator(Drawer(classes.tolist(), each, settings, made, made / "real.npy", real, each), folder)


def compare(
    predictions: pd.DataFrame,
    *,
    control: str,
    methods: list[str] | None = None,
    **options: object,
) -> pd.DataFrame:
    """`synthtrial compare` for a table. Gives a row a method: delta, ci_low, ci_high, p, verdict, sentence and more.

    `options` are those of the `stats` section, such as `metric`, `alpha`, `margin` and `unit`.
    """
    params = _checked(options, StatsParams)
    result = compare_predictions(predictions, control=control, methods=methods, params=params)
    for note in result.notes:
        notices.print(f"Note: {note}")
    return pd.DataFrame([finding.flat() for finding in result.findings]).set_index(METHOD)


def _checked(options: dict[str, object], kind: Any) -> Any:
    try:
        return validate(options, kind)
    except UserError as error:
        raise UserError("An option is not valid:\n" + str(error).partition("\n")[2]) from None


def _read(images: Sources, labels: Iterable[object] | None, side: int) -> tuple[Images, list[str]]:
    if side < 16:
        raise UserError(f"The side is {side} pixels. Give 16 or more.")
    if labels is None and isinstance(images, str | os.PathLike):
        pixels, table = read_folder(images, side)
        return pixels, [name or UNLABELLED for name in table[LABEL]]
    items = listed(images)
    given = [UNLABELLED] * len(items) if labels is None else list(labels)
    if not items or len(given) != len(items) or pd.Series(given, dtype=object).isna().any():
        raise UserError(f"There are {len(items):,} images and {len(given):,} labels. Give images, each with a label.")
    squares, scaling = [], BIT_DEPTH if all(map(is_converted, items)) else Scaling()
    for position, image in enumerate(items):
        try:
            squares.append(square(open_image(image, side, scaling), side, "stretch"))
        except Unreadable as error:
            raise UserError(f"Cannot read image {name_of(image, position)}: {error}.") from None
    channels = max(values.shape[2] for values in squares)
    return np.stack([with_channels(values, channels) for values in squares]), list(map(str, given))
