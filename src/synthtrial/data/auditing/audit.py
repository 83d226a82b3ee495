"""What the product sees in a data set, and what in it may spoil a study."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from synthtrial.data.auditing.dataset import Dataset
from synthtrial.data.auditing.pixels import pixel_problems
from synthtrial.data.auditing.shortcuts import shortcut_scores
from synthtrial.data.finding.entries import count, some

SPLITS = ("train", "val", "test", "external")
_EXAMPLES = 6
_DISAGREEMENT = 0.1
_CUES = {"size": "The image size", "borders": "The border", "corners": "The corners", "site": "The site"}


@dataclass(frozen=True)
class Audit:
    """The keys of `audit.json`; docs/data.md says what each means."""

    images: int
    classes: dict[str, int]
    groups: int
    duplicates: int
    problems: list[str]
    notes: list[str]
    examples: list[dict[str, str]]
    drawn: bool
    credit: str | None
    patients: int | None
    patient_pattern: str | None
    groups_by_class: dict[str, int]
    splits: dict[str, dict[str, int]]
    groups_by_split: dict[str, int]
    sites: dict[str, int]
    found: int
    excluded: int
    skipped: int
    outside_subset: int
    unlisted: int
    leaked: int
    patients_on_both_sides: int
    exact_copies: int
    near_copies: int
    masks: int
    mask_set: int
    side: int
    channels: int
    scaling: dict[str, object]
    shortcuts: dict[str, float]
    detectable_effect: float | None
    sha256: str
    skipped_files: list[str]
    leaked_files: list[str]
    copies: list[list[str]]

    def counts(self) -> dict[str, int]:
        """What git may track: no file name, no patient key."""
        keys = ("images", "groups", "duplicates", "leaked", "skipped")
        return {**{key: getattr(self, key) for key in keys}, "problems": len(self.problems)}


def audit(dataset: Dataset) -> Audit:
    table = dataset.manifest.assign(patient=dataset.patients)
    gathered, public = dataset.gathered, dataset.gathered.listing.public
    duplicates = len(table) - table["family"].nunique()
    exact = len(table) - len({picture.digest for picture in dataset.pictures})
    copied = table[table["family"].duplicated(keep=False)]
    sides = table[table["patient"] >= 0].groupby("patient")["given"].nunique()
    by_split = {split: rows for split in SPLITS if len(rows := table[table["given"] == split])}
    scores, suspicious = shortcut_scores(dataset.manifest, dataset.pictures)
    shortcuts = [
        f"{_CUES[cue]} alone can predict the class ({score:.0%} balanced accuracy), so a classifier may learn that"
        " shortcut and not the finding. Check how the classes were collected, and consider a crop."
        for cue, score in scores.items()
        if score >= suspicious
    ]
    skipped = [f"Skipped {count(len(dataset.skipped), 'unreadable file')}: {some(dataset.skipped)}."] * bool(
        dataset.skipped
    )
    return Audit(
        images=len(table),
        classes=_tally(table["label"]),
        groups=table["group"].nunique(),
        duplicates=duplicates,
        problems=[
            *skipped,
            *dataset.remarks.problems,
            *_split_problems(table),
            *_copy_problems(copied, duplicates),
            *pixel_problems(dataset),
            *shortcuts,
        ],
        notes=[*dataset.remarks.notes, *_counted_once(table)],
        examples=_examples(dataset),
        drawn=dataset.drawn,
        credit=public.credit if public else None,
        patients=len(sides) or None,
        patient_pattern=gathered.listing.patient_pattern,
        groups_by_class=_groups_by_class(table),
        splits={split: _tally(rows["label"]) for split, rows in by_split.items()},
        groups_by_split={split: rows["group"].nunique() for split, rows in by_split.items()},
        sites=_tally(table["meta_site"]) if "meta_site" in table else {},
        found=gathered.found,
        excluded=gathered.excluded,
        skipped=len(dataset.skipped),
        outside_subset=gathered.outside_subset,
        unlisted=gathered.listing.unlisted,
        leaked=int(table["leaked"].sum()),
        patients_on_both_sides=int((sides > 1).sum()),
        exact_copies=exact,
        near_copies=duplicates - exact,
        masks=int(table["has_mask"].sum()),
        mask_set=len(dataset.mask_set),
        side=dataset.store.side,
        channels=dataset.channels,
        scaling=dataset.store.scaling.model_dump(mode="json"),
        shortcuts=scores,
        detectable_effect=detectable_effect(list(_groups_by_class(_tested(table)).values())),
        sha256=_fingerprint(dataset),
        skipped_files=dataset.skipped,
        leaked_files=table.loc[table["leaked"], "origin"].tolist(),
        copies=copied.groupby("family")["origin"].agg(list).tolist(),
    )


def detectable_effect(groups_by_class: list[int]) -> float | None:
    """The difference in balanced accuracy that a paired test at 5% finds four times in five.

    Two classifiers are taken to disagree on a tenth of the groups (Connor 1987). Noise between runs comes on top.
    """
    if len(groups_by_class) < 2:
        return None
    error = math.sqrt(_DISAGREEMENT * sum(1 / groups for groups in groups_by_class)) / len(groups_by_class)
    return round(min((1.96 + 0.84) * error, 1.0), 3)


def _examples(dataset: Dataset) -> list[dict[str, str]]:
    """A few images as they were read, of different classes, each beside the next of its group."""
    table = dataset.manifest
    groups = table.drop_duplicates("label")["group"]
    rows = table[table["group"].isin(groups)].groupby("group").head(2 if len(groups) <= _EXAMPLES / 2 else 1)
    entries = [dataset.pictures[image].entry for image in rows["image"].head(_EXAMPLES)]
    return [{"file": e.origin, "class": e.label, "patient": e.patient, "split": e.given} for e in entries]


def _counted_once(table: pd.DataFrame) -> list[str]:
    repeats = _tested(table)["family"].duplicated().sum()
    return [f"Copies within a test set are scored once, which leaves out {count(repeats, 'image')}."] * bool(repeats)


def _tally(values: pd.Series) -> dict[str, int]:
    return {str(value): int(number) for value, number in values.value_counts().sort_index().items()}


def _groups_by_class(rows: pd.DataFrame) -> dict[str, int]:
    return _tally(rows.drop_duplicates(["label", "group"])["label"])


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    test = table["given"] == "test"
    return table[test] if test.any() else table[(table["given"] != "external") & ~table["leaked"]]


def _fingerprint(dataset: Dataset) -> str:
    digest = hashlib.sha256()
    for picture in dataset.pictures:
        digest.update(dataset.store.image(picture, dataset.channels).tobytes() + picture.entry.label.encode() + b"\n")
    return digest.hexdigest()


def _split_problems(table: pd.DataFrame) -> Iterator[str]:
    if len(leaked := table[table["leaked"]]):
        yield (
            f"{count(leaked['group'].nunique(), 'group')} (a patient, or copies) on both sides of the given split."
            f" Taken out of training, so that nothing leaks: {count(len(leaked), 'image')}, {some(leaked['origin'])}."
        )
    external, test = (table[table["given"] == split] for split in ("external", "test"))
    if len(shared := external[external["group"].isin(test["group"])]):
        yield f"The external set shares patients or copies with the test set: {some(shared['origin'])}."
    learnt = table[~table["given"].isin(["test", "external"]) & ~table["leaked"]]
    sizes = {label: rows["group"].value_counts() for label, rows in learnt.groupby("label")}
    advice = "Check the patient key, or add patients."
    if max((own.sum() if len(test) else len(own) for own in sizes.values()), default=0) < (3 if len(test) else 4):
        yield f"No class has enough patients for training, validation and test, so `split` will stop. {advice}"
    for label in sorted(set(table["label"])):
        own = sizes.get(label, pd.Series([0]))
        # Without a given test set, the largest group is tested in some run, and two images must be left to train on.
        if own.sum() - own.max() * (not len(test)) < 2:
            yield (
                f"The class '{label}' has {count(own.sum(), 'image')} to learn from, of too few patients, so `split`"
                f" will stop. {advice} Or mend its spelling, or leave it out with data.subset."
            )
        if len(test) and label not in set(test["label"]):
            yield f"The given test set has no image of the class '{label}'."


def _copy_problems(copied: pd.DataFrame, duplicates: int) -> Iterator[str]:
    if duplicates:
        first = copied.loc[copied["family"] == copied["family"].iloc[0], "origin"]
        yield f"{count(duplicates, 'duplicate')} (exact or near), grouped with the original, as in {some(first)}."
    mixed = copied[copied.groupby("family")["label"].transform("nunique") > 1]
    families = [" = ".join(rows["origin"] + " (" + rows["label"] + ")") for _, rows in mixed.groupby("family")]
    if families:
        yield (
            f"{count(len(families), 'picture')} with copies under different labels: {'; '.join(families[:2])}"
            f"{'; and more' * (len(families) > 2)}. Mend the labels, or list the wrong copies in data.exclude."
        )
