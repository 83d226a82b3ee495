"""May the synthetic images be shared? Copies and membership inference; and the standard FID, if it was asked for."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import pandas as pd

from synthtrial.outputs.stats import CI_HIGH, CI_LOW
from synthtrial.outputs.verify import COPY, COPY_RATE_UNSEEN, Membership
from synthtrial.report.blocks import Block, Caution, Table, Text
from synthtrial.report.sections import galleries
from synthtrial.report.study import Generated, Study
from synthtrial.wording import words

_NO_GUARANTEE = (
    "These are measurements, not a guarantee of privacy: a stronger attack may exist, and an image that is no copy can "
    "still identify someone. Look at the closest pairs, and ask whoever governs the data."
)


def blocks(study: Study) -> Iterator[Block]:
    if not (generators := _measured(study)):
        return
    yield Text(" ".join([*map(_answer, generators), _NO_GUARANTEE]))
    values = pd.DataFrame(map(_row, generators))
    shown = pd.DataFrame(
        {
            "Generator": values["generator"],
            "Copies": [f"{row.copies:,} of {row.images:,}" for row in values.itertuples()],
            "Real images flagged": values[COPY_RATE_UNSEEN].map(words.percent),
            "Membership AUC": [_auc(each.overall.membership) for each in generators],
            "Found at 1% false": values["found"].map(words.percent),
            "Seen patients": values["seen"].map(words.whole),
            "Unseen patients": values["unseen"].map(words.whole),
        }
    )
    caption = (
        "Copies are searched for at any angle, mirrored and zoomed; the same rule flags some real images of other "
        "patients. The AUC says how well the synthetic images tell patients whom the generator saw from patients whom "
        "it did not: 0.5 is chance, and its 95% interval is over patients and runs. The next column is the share of "
        "seen patients picked out when 1% of unseen ones are. A dash marks too few patients."
    )
    yield Table("sharing", "Copies and membership inference", caption, shown, values)
    for each in generators:
        yield from galleries.closest(study, each)


def standard_fid(generator: Generated) -> Iterator[Text]:
    if sentence := _fid(generator):
        yield Text(
            f"{sentence} It rises steeply as the counts fall, and benchmarks use 50,000 images, so compare it only at "
            "like counts."
        )


def cautions(study: Study) -> Iterator[Caution]:
    for each in _measured(study):
        if found := _findings(each):
            yield Caution("note", found, "Treat them as patient images.", "sharing")


def methods(study: Study) -> Iterator[str]:
    if _measured(study):
        yield (
            "Every accepted image was searched for among its generator's training images, by the correlation of image "
            "detail over rotations, mirroring, zoom and shifts. For membership inference [@membership], one image of "
            "each seen and each held-out patient was searched for among the accepted images in the same way, and the "
            "AUC of the best match's lead was computed within runs and classes, with DeLong's variance [@delong] "
            "clustered by patient."
        )
    if study.params.verify.standard_fid:
        yield "The standard Inception FID [@fid] was computed for the first run with torch-fidelity."


def results(study: Study) -> Iterator[str]:
    for each in _measured(study):
        leak, copies = each.overall.membership, each.nearest[COPY]
        yield (
            f"Of {words.count(len(copies), 'accepted image')} from {each.name}, {copies.sum():,} "
            f"{'was' if copies.sum() == 1 else 'were'} flagged as copies"
            + (f", and membership inference had an AUC of {_auc(leak)}, where chance is 0.5." if leak else ".")
        )
        if sentence := _fid(each):
            yield sentence


def _measured(study: Study) -> list[Generated]:
    return [each for each in study.generators if len(each.nearest)]


def _answer(generator: Generated) -> str:
    if found := _findings(generator):
        return f"{found} Treat them as patient images."
    said = f"No image from {generator.name} was flagged as a copy"
    if generator.summary.made_elsewhere or generator.summary.learned_elsewhere:
        return f"{said} of this study's. Nothing is known here about the patients that it learned from elsewhere."
    if not (leak := generator.overall.membership):
        return f"{said}. There were too few patients outside its seed set for membership inference."
    return f"{said}, and membership inference could not tell whose images it had seen: AUC {_auc(leak)}."


def _findings(generator: Generated) -> str:
    """What speaks against sharing, or nothing."""
    row, leak, found = _row(generator), generator.overall.membership, []
    if row["copies"]:
        found.append(
            f"{row['copies']:,} of {row['images']:,} ({words.percent(row['copies'] / row['images'])}) look like copies "
            f"of real ones, against {words.percent(row[COPY_RATE_UNSEEN])} of other real images"
        )
    if leak and leak.gives_away:
        found.append(f"membership inference tells which patients it saw, with an AUC of {_auc(leak)}")
    return f"Among the accepted images from {generator.name}, {', and '.join(found)}." if found else ""


def _row(generator: Generated) -> dict[str, Any]:
    leak = generator.overall.membership
    return {
        "generator": generator.name,
        "images": len(generator.nearest),
        "copies": int(generator.nearest[COPY].sum()),
        COPY_RATE_UNSEEN: generator.measures[COPY_RATE_UNSEEN].astype(float).mean(),
        **dict(zip(("auc", CI_LOW, CI_HIGH), astuple(leak.auc) if leak else [None] * 3, strict=True)),
        **{name: getattr(leak, name, None) for name in ("found", "seen", "unseen")},
    }


def _auc(leak: Membership | None) -> str:
    if not leak:
        return words.MISSING
    return f"{words.score(leak.auc.value, 'auc')} ({words.span(leak.auc.ci_low, leak.auc.ci_high, 'auc')})"


def _fid(generator: Generated) -> str:
    if not (standard := generator.overall.standard_fid) or standard.fid is None:
        return ""
    return (
        f"The standard Inception FID of {generator.name} was {words.decimal(standard.fid, 1)}, between the first run's "
        f"{standard.synthetic:,} accepted images and its {standard.real:,} seed images."
    )
