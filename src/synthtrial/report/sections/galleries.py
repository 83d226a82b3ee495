"""Pictures of synthetic images beside real ones. Nothing is picked for its looks."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.core.columns import CONFIDENCE, IMAGE, RUN, SUBCLASS
from synthtrial.outputs.generate import DRAW
from synthtrial.outputs.verify import ACCEPTED, COPY, REAL, SIMILARITY, SYNTHETIC, UNVERIFIED
from synthtrial.report.blocks import Chart, Group, Pictures
from synthtrial.report.charts import grids
from synthtrial.report.study import Generated, Study
from synthtrial.wording import words

_ACROSS, _PAIRS, _REJECTED = 6, 12, 8
_VOLUMES = " Each volume is shown by its middle axial, coronal and sagittal slice, and the mean of its axial slices."


def pictures(study: Study, generator: Generated) -> Iterator[Pictures]:
    caption = "The first training images and the first accepted images of run 0, in the order drawn."
    caption += _VOLUMES * study.audit.volumes
    groups = [group for pair in _halves(study, generator) for group in pair]
    yield Pictures("Real and synthetic, side by side", caption, groups, _ACROSS)
    own = generator.verified[generator.verified[RUN] == 0]
    rejected = own[own[UNVERIFIED] & ~own[ACCEPTED]]
    if len(rejected):
        first = rejected.sort_values([DRAW, SUBCLASS]).head(_REJECTED)
        groups = [
            Group(
                study.design.name(row[SUBCLASS]),
                [generator.images[row[IMAGE]]],
                f"confidence {row[CONFIDENCE]:.2f}",
            )
            for row in first.to_dict("records")
        ]
        yield Pictures("What the verifier rejected", "The first rejected images of run 0.", groups, 1)
    if generator.strips is not None:
        names = map(study.design.name, sorted(own[SUBCLASS].unique()))
        groups = [Group(name, list(strip)) for name, strip in zip(names, generator.strips, strict=True)]
        yield Pictures(*generator.summary.strip, groups, generator.strips.shape[1])


def closest(study: Study, generator: Generated) -> Iterator[Pictures]:
    if generator.nearest.empty:
        return
    ranked = generator.nearest.sort_values([COPY, SIMILARITY], ascending=False, kind="stable")
    groups = [
        Group(
            f"{'Copy, similarity' if row[COPY] else 'Similarity'} {row[SIMILARITY]:.2f}",
            [generator.images[row[SYNTHETIC]], study.crops[row[REAL]]],
            study.origins[row[REAL]],
            marked=row[COPY],
        )
        for row in ranked.drop_duplicates(REAL).head(_PAIRS).to_dict("records")
    ]
    caption = (
        "Synthetic on the left, its nearest real image on the right; the closest pairs of all runs, one for each real "
        f"image. {ranked[COPY].sum():,} of {words.count(len(ranked), 'accepted image')} were flagged as copies: far "
        "nearer to one real image than to the rest."
    )
    yield Pictures(f"The closest pairs of {generator.name}", caption, groups, 2)


def sheet(study: Study, generator: Generated) -> Chart:
    """The gallery as one picture."""
    names = [study.design.name(subclass) for subclass in range(len(study.design.parents))]
    figure = grids.gallery(names, _halves(study, generator), _ACROSS, f"Synthetic ({generator.name})")
    caption = "The first training images and the first accepted images of the first run. None was picked for its looks."
    caption += _VOLUMES * study.audit.volumes
    return Chart(f"gallery-{generator.name}", f"Real images, and synthetic ones from {generator.name}", caption, figure)


def _halves(study: Study, generator: Generated) -> list[tuple[Group, Group]]:
    def first(rows: pd.DataFrame, subclass: int) -> pd.Series:
        return rows.loc[rows[SUBCLASS] == subclass, IMAGE].head(_ACROSS)

    train, drawn = study.design.part(0, "train"), generator.verified[generator.verified[RUN] == 0]
    halves = []
    for subclass in range(len(study.design.parents)):
        name = study.design.name(subclass)
        made = [generator.images[row] for row in first(drawn[drawn[ACCEPTED]], subclass)]
        why = "" if made else "None was accepted." if len(first(drawn, subclass)) else "None was drawn."
        real = Group(f"{name}: real", [study.crops[row] for row in first(train, subclass)])
        halves.append((real, Group(f"{name}: synthetic", made, why)))
    return halves
