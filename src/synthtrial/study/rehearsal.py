"""A study's split and its generators' candidates as they will be, before any pixel is read."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.columns import IMAGE, LABEL, ORDER, RUN, SUBCLASS
from synthtrial.core.design import Design
from synthtrial.data.survey import Survey
from synthtrial.gen.generating import wanted_in
from synthtrial.gen.quota import seed_set
from synthtrial.outputs.verify import ACCEPTED, UNVERIFIED
from synthtrial.split.params import SplitParams
from synthtrial.split.roles import Split, split
from synthtrial.split.sealing import sealed
from synthtrial.study.params import Params


@dataclass(frozen=True)
class Rehearsal:
    params: Params
    seen: Survey
    folder: Path

    @property
    def split(self) -> Split:
        return _split(self.seen, self.params.split, self.params.runs, self.params.seed)

    @functools.cached_property
    def design(self) -> Design:
        """Subclasses are taken to be of equal size."""
        design, each = sealed(self.split), self.params.decompose.subclasses
        known = design.roles[design.roles[LABEL] >= 0]
        return design.with_subclasses(
            known[[RUN, IMAGE]].assign(**{SUBCLASS: known[LABEL] * each + known[ORDER] % each})
        )

    def blank(self, name: str, count: int) -> Path:
        """A file of black images, which takes no room."""
        side, path = self.params.crop.size, self.folder / f"{name}.npy"
        np.lib.format.open_memmap(path, "w+", np.uint8, (count, side, side, self.seen.channels))
        return path

    def candidates(self, generator: str) -> pd.DataFrame:
        """As `verify` would leave them, if it accepted every image that it looked at."""
        gen, design, rows = self.params.gen, self.design, []
        for run in design.runs:
            counts = wanted_in(
                design, run, seed_set(design, run, gen), gen.generators[generator].count or gen.count, []
            )
            rows += [
                (run, subclass, draw < wanted)
                for subclass, wanted in enumerate(counts)
                for draw in range(wanted * gen.draws)
            ]
        table = pd.DataFrame(rows, columns=[RUN, SUBCLASS, ACCEPTED]).reset_index(names=IMAGE)
        return table.assign(**{UNVERIFIED: table[ACCEPTED]})


@functools.cache
def _split(seen: Survey, params: SplitParams, runs: int, seed: int) -> Split:
    return split(seen.manifest, [], params, runs, seed)
