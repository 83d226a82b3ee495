"""What the product sees in a data set, and what in it may spoil a study."""

import hashlib
import math

import pandas as pd

from synthtrial.core.columns import GROUP, IMAGE, LABEL, SITE
from synthtrial.core.files import pictured
from synthtrial.data.auditing import faults as found
from synthtrial.data.auditing import shift
from synthtrial.data.auditing.dataset import Dataset
from synthtrial.data.auditing.pixels import pixel_problems
from synthtrial.data.auditing.shortcuts import shortcut_scores
from synthtrial.data.finding.entries import count
from synthtrial.outputs.fetch import FAMILY, GIVEN, HAS_MASK, LEAKED, ORIGIN, Audit

SPLITS = ("train", "val", "test", "external")
_EXAMPLES = 6
_DISAGREEMENT = 0.1


def audit(dataset: Dataset) -> Audit:
    table = dataset.manifest.assign(patient=dataset.patients)
    gathered, public = dataset.gathered, dataset.gathered.listing.public
    duplicates = len(table) - table[FAMILY].nunique()
    exact = len(table) - len({picture.digest for picture in dataset.pictures})
    copied = table[table[FAMILY].duplicated(keep=False)]
    sides = table[table["patient"] >= 0].groupby("patient")[GIVEN].nunique()
    by_split = {split: rows for split in SPLITS if len(rows := table[table[GIVEN] == split])}
    scores, suspicious = shortcut_scores(dataset.manifest, dataset.pictures)
    shifts = shift.shifts(
        dataset.manifest, lambda image: pictured(dataset.store.image(dataset.pictures[image], dataset.channels))
    )
    faults = [
        *found.skipped(dataset.skipped),
        *found.of_the_split(table),
        *found.of_copies(copied, duplicates),
        *found.shortcuts({cue: score for cue, score in scores.items() if score >= suspicious}),
        *shift.faults(shifts),
    ]
    return Audit(
        images=len(table),
        classes=_tally(table[LABEL]),
        groups=table[GROUP].nunique(),
        duplicates=duplicates,
        problems=[*map(found.in_full, faults), *dataset.remarks.problems, *pixel_problems(dataset)],
        notes=[*dataset.remarks.notes, *_counted_once(table)],
        examples=_examples(dataset),
        drawn=dataset.drawn,
        credit=public.credit if public else None,
        patients=len(sides) or None,
        patient_pattern=gathered.listing.patient_pattern,
        groups_by_class=_groups_by_class(table),
        splits={split: _tally(rows[LABEL]) for split, rows in by_split.items()},
        groups_by_split={split: rows[GROUP].nunique() for split, rows in by_split.items()},
        sites=_tally(table[SITE]) if SITE in table else {},
        found=gathered.found,
        excluded=gathered.excluded,
        skipped=len(dataset.skipped),
        outside_subset=gathered.outside_subset,
        unlisted=gathered.listing.unlisted,
        leaked=int(table[LEAKED].sum()),
        patients_on_both_sides=int((sides > 1).sum()),
        exact_copies=exact,
        near_copies=duplicates - exact,
        masks=int(table[HAS_MASK].sum()),
        mask_set=len(dataset.mask_set),
        side=dataset.store.side,
        channels=dataset.channels,
        scaling=dataset.store.scaling.model_dump(mode="json"),
        shortcuts=scores,
        detectable_effect=detectable_effect(list(_groups_by_class(_tested(table)).values())),
        sha256=_fingerprint(dataset),
        skipped_files=dataset.skipped,
        leaked_files=table.loc[table[LEAKED], ORIGIN].tolist(),
        copies=copied.groupby(FAMILY)[ORIGIN].agg(list).tolist(),
        faults=faults,
        shifts=shifts,
        volumes=dataset.store.volumes,
    )


def detectable_effect(groups_by_class: list[int]) -> float | None:
    """The difference in balanced accuracy that a paired test at 5% finds four times in five.

    It is for two classifiers, trained once, that disagree on a tenth of the groups (Connor 1987). An arm and its
    control agree far more, and are trained many times: `stats.planning.expected_reach` is for those.
    """
    if len(groups_by_class) < 2:
        return None
    error = math.sqrt(_DISAGREEMENT * sum(1 / groups for groups in groups_by_class)) / len(groups_by_class)
    return round(min((1.96 + 0.84) * error, 1.0), 3)


def _examples(dataset: Dataset) -> list[dict[str, str]]:
    """A few images as they were read, of different classes, each beside the next of its group."""
    table = dataset.manifest
    groups = table.drop_duplicates(LABEL)[GROUP]
    rows = table[table[GROUP].isin(groups)].groupby(GROUP).head(2 if len(groups) <= _EXAMPLES / 2 else 1)
    entries = [dataset.pictures[image].entry for image in rows[IMAGE].head(_EXAMPLES)]
    return [{"file": e.origin, "class": e.label, "patient": e.patient, "split": e.given} for e in entries]


def _counted_once(table: pd.DataFrame) -> list[str]:
    repeats = _tested(table)[FAMILY].duplicated().sum()
    return [f"Copies within a test set are scored once, which leaves out {count(repeats, 'image')}."] * bool(repeats)


def _tally(values: pd.Series) -> dict[str, int]:
    return {str(value): int(number) for value, number in values.value_counts().sort_index().items()}


def _groups_by_class(rows: pd.DataFrame) -> dict[str, int]:
    return _tally(rows.drop_duplicates([LABEL, GROUP])[LABEL])


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    test = table[GIVEN] == "test"
    return table[test] if test.any() else table[(table[GIVEN] != "external") & ~table[LEAKED]]


def _fingerprint(dataset: Dataset) -> str:
    digest = hashlib.sha256()
    for picture in dataset.pictures:
        digest.update(dataset.store.image(picture, dataset.channels).tobytes() + picture.entry.label.encode() + b"\n")
    return digest.hexdigest()
