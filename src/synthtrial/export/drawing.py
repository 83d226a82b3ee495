"""Any number of fresh images from a fitted generator, a round at a time, with copies of real images left out."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import GROUP, LABEL, RUN, SUBCLASS
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError
from synthtrial.core.files import open_images
from synthtrial.core.seeds import seed_for
from synthtrial.core.terminal import progress
from synthtrial.gen.base import Options
from synthtrial.gen.fitting import draw
from synthtrial.gen.quota import quota
from synthtrial.gen.units import Unit, units_of
from synthtrial.outputs.generate import DRAW, SEEN, SOFT, GenerateOutput
from synthtrial.outputs.verify import COPY, SIMILARITY
from synthtrial.quality.copies import find_copies

ROUND_BYTES = 2**27
LEAST_ROUND = 32
"""Candidates a class."""
MOST_DRAWS = 8
"""Candidates for each image kept, beyond which a generator is taken to make only copies."""


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The caller's random stream is put back afterwards."""
    device = hardware.device().type
    with torch.random.fork_rng(devices=[] if device == "cpu" else [0], device_type=device):
        torch.manual_seed(seed)
        yield


@dataclass(frozen=True)
class Round:
    images: np.ndarray
    table: pd.DataFrame
    """A row an image: label (an index), parent_a, parent_b, weight, similarity, and any `soft_CLASS`."""
    copies: int


@dataclass(frozen=True)
class Drawer:
    """The first run's generator in `made`, as `generate` leaves it."""

    classes: list[str]
    parents: list[int]
    options: Options
    made: Path
    images: Path
    real: pd.DataFrame
    """As `GenerateOutput.real`."""
    subclasses: list[int]
    """Those that it was fitted for."""

    @classmethod
    def of_study(cls, design: Design, images: Path, options: Options, made: GenerateOutput) -> Drawer:
        drawn = made.candidates.load().query(f"{RUN} == 0")
        if lacking := [name for label, name in enumerate(design.classes) if label not in set(drawn[LABEL])]:
            raise UserError(
                f"The study fitted no generator for {', '.join(lacking)}. Set gen.count to a number and run it."
            )
        real = made.real.load().query(f"{RUN} == 0")
        return cls(design.classes, design.parents, options, made.folder, images, real, sorted(set(drawn[SUBCLASS])))

    def rounds(self, count: int, seed: int) -> Iterator[Round]:
        """`count` images a class in all."""
        if count < 1:
            raise UserError(f"The count is {count}. Ask for 1 or more images a class.")
        seeds, unseen = self.real[self.real[SEEN]], self.real[~self.real[SEEN]]
        sizes = np.bincount(seeds[SUBCLASS], seeds[SUBCLASS].isin(self.subclasses), len(self.parents)).astype(int)
        most = ROUND_BYTES // open_images(self.images)[0].nbytes // len(self.classes)
        kept, tried, number = np.zeros(len(self.classes), int), 0, 0
        with progress() as bar:
            task = bar.add_task("Drawing", total=count * len(kept))
            while kept.min() < count:
                asked = max(LEAST_ROUND, min(most, (count - kept.min()) * 5 // 4))
                units = units_of(self.options, seeds, (quota(sizes, self.parents, asked) + 1) * (sizes > 0))
                parts = [self._draw(unit, seed_for(seed, "export", number, unit.subclasses)) for unit in units]
                images = np.concatenate([images for images, _ in parts])
                table = pd.concat([table for _, table in parts], ignore_index=True)
                real = Rows.of(self.images, seeds), Rows.of(self.images, unseen), seeds[GROUP].to_numpy()
                table = table.join(find_copies(images, *real).nearest[[SIMILARITY, COPY]])
                fresh = table[~table[COPY]].sort_values("turn", kind="stable")  # subclasses keep their shares
                chosen = fresh[fresh.groupby(LABEL).cumcount() < (count - kept)[fresh[LABEL]]].sort_index()
                kept, tried, number = (
                    kept + np.bincount(chosen[LABEL], minlength=len(kept)),
                    tried + asked,
                    number + 1,
                )
                if kept.min() < min(count, tried / MOST_DRAWS):
                    raise UserError(
                        f"Nearly all of this generator's images of '{self.classes[kept.argmin()]}' are flagged as "
                        "copies of real ones, so none is handed over. Use another generator."
                    )
                bar.update(task, completed=int(kept.sum()))
                yield Round(images[chosen.index], chosen.drop(columns=["turn", COPY]), int(table[COPY].sum()))

    def _draw(self, unit: Unit, seed: int) -> tuple[np.ndarray, pd.DataFrame]:
        """In this process and not as a job, which would keep a copy of every image in the study's cache."""
        with tempfile.TemporaryDirectory(prefix="synthtrial-") as scratch, seeded(seed):
            draw(Path(scratch), self.options, unit.weights_in(self.made), unit.seed_set(self.images), unit.wanted)
            images, made = np.load(Path(scratch, "images.npy")), pd.read_parquet(Path(scratch, "provenance.parquet"))
        columns = {LABEL: np.take(self.parents, unit.subclasses)[made[LABEL]]} | unit.origin(made)
        if (soft := unit.soft(made, self.parents)) is not None:
            columns |= {SOFT + name: own for name, own in zip(self.classes, soft.T, strict=True)}
        return images, pd.DataFrame(columns).assign(turn=made[DRAW] / np.take(unit.wanted, made[LABEL]))
