"""Each generator's images: what they look like, how many were accepted, and how good they are."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from synthtrial.core.columns import LABEL, RUN, SUBCLASS
from synthtrial.outputs.generate import WANTED
from synthtrial.outputs.verify import (
    ACCEPTED,
    COMPARED,
    COPY_RATE,
    COPY_RATE_UNSEEN,
    COVERAGE,
    DENSITY,
    DIVERSITY,
    EXAMINED,
    FID,
    FLOOR,
    IS,
    KID,
    PRECISION,
    REAL_ACCURACY,
    RECALL,
    SYNTHETIC_ACCURACY,
)
from synthtrial.report.blocks import Block, Chart, Heading, Notes, Table, Text
from synthtrial.report.charts import grids, intervals
from synthtrial.report.sections import galleries, sharing
from synthtrial.report.study import Generated, Study
from synthtrial.wording import words

_FIGURES = {
    FID: ("FID", 1),
    KID: ("KID", 3),
    IS: ("IS", 2),
    **{name: (name.capitalize(), 2) for name in (PRECISION, RECALL, DENSITY, COVERAGE, DIVERSITY)},
}
_TRANSFER = {
    "train_real_test_real": ("real", "real"),
    "train_synthetic_test_real": ("synthetic", "real"),
    "train_real_test_synthetic": ("real", "synthetic"),
}


def blocks(study: Study) -> Iterator[Block]:
    verifier = "A verifier, a classifier trained on real images, accepts only those in which it recognises the class."
    yield Text(
        "A generator that this study trains never sees its run's test images."
        + f" {verifier}" * bool(study.params.verify.threshold)
    )
    for generator in study.generators:
        yield Heading(f"Images from {generator.name}")
        for block in _of(study, generator):
            yield replace(block, name=f"{block.name}-{generator.name}") if isinstance(block, Table | Chart) else block


def _of(study: Study, generator: Generated) -> Iterator[Block]:
    yield Notes("Notes from the generator", generator.summary.notes)
    yield from galleries.pictures(study, generator)
    if study.params.verify.threshold:
        yield _acceptance(study, generator)
    yield from _top_up(study, generator)
    if generator.nearest.empty:
        yield Text("No image was accepted, so there is nothing to measure.")
        return
    yield _quality(study, generator)
    yield from sharing.standard_fid(generator)
    yield _transfer(generator)
    if len(dots := generator.pca[generator.pca[RUN] == 0]):
        caption = (
            "Each mark is an image of run 0, placed by the first two principal components of its features. "
            "Synthetic images that resemble the real ones lie among them, and spread as widely."
        )
        yield Chart("pca", "Do they cover the real images?", caption, grids.pca(dots, study.design.classes))


def _acceptance(study: Study, generator: Generated) -> Table:
    rows = generator.acceptance
    by_class = rows.groupby(LABEL)
    counts = by_class[[WANTED, EXAMINED, ACCEPTED]].sum() / study.runs
    shown = pd.DataFrame(
        {
            "Class": counts.index.to_series().map(study.design.classes.__getitem__),
            **{str(name).capitalize(): counts[name].map(words.whole) for name in counts},
            "Acceptance": (counts[ACCEPTED] / counts[EXAMINED]).map(words.percent),
            "Verifier right on real": by_class[REAL_ACCURACY].mean().map(words.percent),
            "Verifier right on synthetic": by_class[SYNTHETIC_ACCURACY].mean().map(words.percent),
        }
    )
    caption = "In an average run. Images are examined until enough are accepted or none is left."
    return Table("acceptance", "What the verifier accepted", caption, shown, _named(study, rows))


def _top_up(study: Study, generator: Generated) -> Iterator[Block]:
    if not generator.summary.for_arms:
        return
    design, made = study.design, generator.verified.query(f"{RUN} == 0 and {ACCEPTED}")
    subclasses = range(len(design.parents))
    parts = {"real": design.part(0, "train"), "synthetic": made}
    counts = pd.DataFrame(
        {name: np.bincount(rows[SUBCLASS], minlength=len(subclasses)) for name, rows in parts.items()},
        index=pd.Index(map(design.name, subclasses), name="Subclass" if design.decomposed else "Class"),
    )
    title = "Training images before and after the top-up"
    caption = "In run 0." + " Each run finds its own subclasses." * design.decomposed
    yield Chart("top-up", title, caption, intervals.stacked(counts, "Training images"))
    values = counts.set_axis(["Before", "Added"], axis=1).assign(After=counts.sum(axis=1))
    shown = values.map(words.whole).reset_index()
    yield Table("top-up", "The top-up in numbers", caption, shown, values.reset_index(), half=True)


def _quality(study: Study, generator: Generated) -> Table:
    means = generator.quality.astype(float).groupby(LABEL, as_index=False).mean()
    rows = [
        {
            "Class": study.design.classes[int(row[LABEL])],
            "Images": kind,
            **{title: words.decimal(row[key + suffix], digits) for key, (title, digits) in _FIGURES.items()},
            "Copies": words.percent(row[copies]),
        }
        for row in means.to_dict("records")
        for kind, suffix, copies in (("synthetic", "", COPY_RATE), ("real", FLOOR, COPY_RATE_UNSEEN))
    ]
    first = generator.measures.iloc[0]
    caption = (
        "Each row is compared with the same real images, so the real row is what a perfect generator would score. "
        "Lower is better for FID and KID. Precision and density say how real the images look; recall, coverage and "
        f"diversity, how varied they are. Means over runs, from the features of {first['encoder']} at {first['size']} "
        f"pixels, with up to {generator.quality[COMPARED].max()} images a side. FID depends on both, so it cannot be "
        "compared with a published one. A dash marks too few images."
    )
    return Table("quality", "How good are they?", caption, pd.DataFrame(rows), _named(study, generator.quality), 2)


def _transfer(generator: Generated) -> Table:
    rows = [(*pair, generator.measures[key].astype(float).mean()) for key, pair in _TRANSFER.items()]
    values = pd.DataFrame(rows, columns=["Trained on", "Tested on", "Balanced accuracy"])
    shown = values.assign(**{"Balanced accuracy": values["Balanced accuracy"].map(words.percent)})
    seen = (generator.measures["tested_on"] == "seen").any()
    caption = (
        "A linear classifier on the same features. The nearer the last two rows come to the first, the better. "
        + ("The generator had seen the real images tested on." if seen else "No test image takes part.")
    )
    return Table("transfer", "Do they show the class?", caption, shown, values, 2, half=True)


def _named(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{LABEL: [study.design.classes[label] for label in rows[LABEL]]})
