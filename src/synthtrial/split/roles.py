"""Giving each image its role in each run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synthtrial.core.columns import GROUP, IMAGE, LABEL, ORDER, ROLE, RUN, SHARED, TRAIT, unprefixed
from synthtrial.core.errors import UserError, nearest
from synthtrial.core.seeds import seed_for
from synthtrial.outputs.fetch import FAMILY, GIVEN, LEAKED
from synthtrial.split.params import SplitParams
from synthtrial.split.partition import FEWEST_TRAINING, drawn_from, folds_of, validation_of

FEW_GIVEN = 15
"""A given validation set with fewer images in some class is topped up from training."""


@dataclass(frozen=True)
class Split:
    roles: pd.DataFrame
    """With labels as class names, those of test images too. Images that a run leaves out have no row."""
    scheme: str
    notes: list[str]
    leaked: int
    copies: int


def split(manifest: pd.DataFrame, segmenter_images: list[int], params: SplitParams, runs: int, seed: int) -> Split:
    """The groups of the images that trained the segmenter are never tested."""
    external = manifest[manifest[GIVEN] == "external"]
    # Without a given test set all images are split anew, and only overlap with the external set still matters.
    leaks = manifest[LEAKED] & (manifest[GROUP].isin(external[GROUP]) | bool((manifest[GIVEN] == "test").any()))
    images = manifest[~leaks & (manifest[GIVEN] != "external")]
    _check_classes(images, external)
    notes = []
    if leaked := int(leaks.sum()):
        notes.append(f"Images left out for sharing a patient or a copy across the given split: {leaked}.")
    testable = ~images[GROUP].isin(manifest.loc[segmenter_images, GROUP])
    scheme, tests = _tests(images, testable, params, runs, seed, notes)
    if params.shared and scheme != "given":
        raise UserError("split.shared needs a given test set, since folds cannot share a split. Set it to false.")
    parts = []
    for run, held in enumerate(tests):
        origin = 0 if params.shared else run
        rest = images[~images[GROUP].isin(images.loc[held, GROUP])]
        train, val = _train_and_validation(rest, scheme == "given", params, seed_for(seed, "validation", origin), notes)
        order, reserve = seed_for(seed, "order", origin), pd.Series(False, train.index)
        if params.reserve:
            reserve = validation_of(train, reserve, 0.5, params.reserve, seed_for(seed, "reserve", origin))
        tested = _distinct(images[held & testable])
        roles = {
            "train": _first(train[~reserve], order, params.train_cap, params.balance_train, params.train_share),
            "val": _first(val, order, params.validation_cap),
            "reserve": _first(train[reserve], order, params.reserve)
            if reserve.any()
            else train[:0].assign(**{ORDER: 0}),
            # Not seeded by the run, so that runs which share a test set share its capped form too.
            "test": _first(tested, seed_for(seed, "test"), params.test_cap, params.balance_test),
            "external": _distinct(external).assign(**{ORDER: 0}),
        }
        if run != origin:  # the same images in another order, and so another seed set
            roles |= {role: _first(roles[role], seed_for(seed, "order", run), None) for role in ("train", "val")}
        _check_run(run, roles, set(images[LABEL]), notes)
        parts += [part.assign(**{RUN: run}, **{ROLE: role}) for role, part in roles.items()]
    ever_tested = images[pd.concat(tests, axis=1).any(axis=1) & testable]
    copies = sum(len(part) - len(_distinct(part)) for part in (ever_tested, external))
    table = pd.concat(parts, ignore_index=True)[[RUN, IMAGE, ROLE, ORDER, GROUP, LABEL]]
    table = table.assign(**{SHARED: True}) if params.shared else table
    return Split(table, scheme, list(dict.fromkeys(notes)), leaked, copies)


def _tests(
    images: pd.DataFrame, testable: pd.Series, params: SplitParams, runs: int, seed: int, notes: list[str]
) -> tuple[str, list[pd.Series]]:
    """The scheme's name and, for each run, the images held out of it."""
    given = images[GIVEN] == "test"
    if given.any():
        if params.hold_out or params.folds != "auto":
            raise UserError(
                "The data come with a test set, so split.folds and split.hold_out would be ignored. "
                "Reset them to auto and null, or set data.given_split to ignore."
            )
        return "given", [given] * runs
    if (images[GIVEN] != "").any():
        notes.append("The given split has no test part, so all images are split anew.")
    if used_up := sorted(set(images[LABEL]) - set(images.loc[testable, LABEL])):
        raise UserError(
            f"Every patient of class '{used_up[0]}' trained the segmenter, so none is left to test. "
            "Lower crop.segmenter.reserve, or give it other images in data.masks."
        )
    if not testable.all():
        notes.append(f"{(~testable).sum()} images are of patients who trained the segmenter, and are never tested.")
    if params.hold_out:
        return "held_out", _one_value_at_a_time(images, params, runs)
    if params.folds == "none":
        if not params.train_cap:
            raise UserError("split.folds: none tests the images that training leaves, so set split.train_cap.")
        wanted = math.ceil(params.train_cap / (1 - params.validation)) + params.reserve
        return "draws", [~drawn_from(images, ~testable, wanted, seed_for(seed, "draw", run)) for run in range(runs)]
    count = params.folds if params.folds != "auto" else _auto_folds(images[testable], runs)
    if runs % count:
        notes.append(f"With runs: {runs} and {count} folds, some images are tested less often or never.")
    return "folds", list(_folds(images, testable, count, runs, seed))


def _auto_folds(images: pd.DataFrame, runs: int) -> int:
    """Five, or as many as runs if that is 3 or 4. If no class has five patients, as many as the largest has."""
    patients = images.groupby(LABEL)[GROUP].nunique().max()
    return max(patients, 2) if patients < 5 else runs if runs in (3, 4) else 5


def _folds(images: pd.DataFrame, testable: pd.Series, count: int, runs: int, seed: int) -> Iterator[pd.Series]:
    for first in range(0, runs, count):
        fold = folds_of(images[testable], count, seed_for(seed, "folds", first)).reindex(images.index)
        yield from (fold == number for number in range(min(count, runs - first)))


def _one_value_at_a_time(images: pd.DataFrame, params: SplitParams, runs: int) -> list[pd.Series]:
    columns = unprefixed(TRAIT, images.columns)
    if params.hold_out not in columns:
        hint = f"did you mean '{nearest(params.hold_out, columns)}'?" if columns else "give a table as data.labels."
        raise UserError(f"split.hold_out is '{params.hold_out}', but the data have no such column; {hint}")
    if params.folds != "auto":
        raise UserError("split.hold_out makes the folds, so set split.folds to auto.")
    column = images[TRAIT + params.hold_out].fillna("")
    if blank := (column == "").sum():
        raise UserError(f"{blank} images have no {params.hold_out}. Fill the column in, or list them in data.exclude.")
    values = sorted(column.unique())
    if len(values) < 2 or runs % len(values):
        raise UserError(
            f"'{params.hold_out}' has {len(values)} values and runs is {runs}. "
            "Holding out needs two values or more, and runs must be a multiple of their number."
        )
    return [column == values[run % len(values)] for run in range(runs)]


def _train_and_validation(
    rest: pd.DataFrame, keep_given: bool, params: SplitParams, seed: int, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    chosen = (rest[GIVEN] == "val") & keep_given
    if chosen.groupby(rest[LABEL]).sum().min() < FEW_GIVEN:
        if chosen.any():
            notes.append(f"The given validation set has under {FEW_GIVEN} images of a class; training tops it up.")
        keep = params.train_cap if params.train_cap and params.folds == "none" else FEWEST_TRAINING
        chosen = validation_of(rest, chosen, params.validation, params.validation_cap, seed, keep)
    return rest[~chosen], rest[chosen]


def _distinct(images: pd.DataFrame) -> pd.DataFrame:
    """One image of each family of copies, since a picture that is scored twice would count twice."""
    return images.drop_duplicates(FAMILY)


def _first(images: pd.DataFrame, seed: int, cap: int | None, balance: bool = False, share: float = 1) -> pd.DataFrame:
    """The first images of each class in a random order, so that a smaller cap keeps a subset of a larger one's."""
    shuffled = images.sample(frac=1, random_state=seed)
    ranked = shuffled.assign(**{ORDER: shuffled.groupby(LABEL).cumcount()})
    limits = (share * ranked[LABEL].value_counts()).apply(np.ceil).clip(upper=cap)
    return ranked[ranked[ORDER] < (limits.min() if balance else limits[ranked[LABEL]].to_numpy())]


def _check_classes(images: pd.DataFrame, external: pd.DataFrame) -> None:
    groups = images.groupby(LABEL)[GROUP].nunique()
    if len(groups) < 2:
        raise UserError(f"A study needs two classes or more, and these data have {list(groups.index)}.")
    if groups.min() < 2:
        raise UserError(
            f"Class '{groups.idxmin()}' comes from one patient, so it cannot be both trained and tested on. "
            "Add patients, correct data.patient_pattern, or leave the class out with data.subset."
        )
    if unknown := sorted(set(external[LABEL]) - set(groups.index)):
        raise UserError(f"data.external has the classes {unknown}, which are not among {list(groups.index)}.")


def _check_run(run: int, roles: dict[str, pd.DataFrame], classes: set[str], notes: list[str]) -> None:
    trained = roles["train"][LABEL].value_counts().reindex(sorted(classes), fill_value=0)
    if trained.min() < FEWEST_TRAINING:
        raise UserError(
            f"Class '{trained.idxmin()}' is too small to split: run {run} would train on {trained.min()} of them. "
            "Add images, raise split.train_cap or split.train_share, or leave the class out with data.subset."
        )
    for role, name in (("val", "validation"), ("test", "test")):
        if roles[role].empty:
            raise UserError(f"Run {run} has no {name} images: too few patients. Add some, or use fewer folds.")
        if absent := sorted(classes - set(roles[role][LABEL])):
            notes.append(f"Run {run} has no {name} images of {', '.join(absent)}.")
