"""Groups: images that must stay on one side of every split."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from synthtrial.data.auditing.copies import Pairs
from synthtrial.data.decoding.store import Picture
from synthtrial.data.finding.entries import Listing, Remarks, count, some, spelling


def patient_keys(pictures: Sequence[Picture], listing: Listing, remarks: Remarks, *, headers: bool) -> list[str]:
    """A table's column or a stated pattern decides; then DICOM headers; then a pattern that the paths suggest."""
    in_headers = {picture.header_patient for picture in pictures if headers} - {""}
    if len(in_headers) == 1 and sum(bool(picture.header_patient) for picture in pictures) > 1:
        remarks.problems.append("All DICOM files have the same patient ID, as after anonymising, so it was not used.")
        in_headers = set()
    guessed = bool(listing.suggested_pattern)
    from_header = [p.header_patient in in_headers and (guessed or not p.entry.patient) for p in pictures]
    keys = [
        spelling(p.header_patient if use else p.entry.patient) for p, use in zip(pictures, from_header, strict=True)
    ]

    if any(from_header):
        remarks.notes.append(f"Took the patients of {count(sum(from_header), 'image')} from DICOM headers.")
    if guessed and not all(from_header):
        example = next((p.entry.origin for p, key in zip(pictures, keys, strict=True) if key), pictures[0].entry.origin)
        if listing.patient_pattern:
            remarks.notes.append(
                f"The paths suggest patients, as in {example}, so images are grouped by this pattern (to change that,"
                f" set data.patient_pattern to your own, or to none): {listing.patient_pattern}"
            )
        else:
            remarks.problems.append(
                f"No patient key is set, though names such as {example} suggest one."
                f" If so, set data.patient_pattern to: {listing.suggested_pattern}"
            )
    if not any(keys):
        remarks.notes.append("No patient key: each image counts as its own patient, apart from copies.")
    elif unknown := [p.entry.origin for p, key in zip(pictures, keys, strict=True) if not key]:
        remarks.problems.append(
            f"No patient key for {count(len(unknown), 'image')}, so each counts as a patient: {some(unknown)}."
        )
    unpadded = defaultdict(set)
    for key in set(keys):
        unpadded[re.sub(r"(?<!\d)0+(?=\d)", "", key)].add(key)
    if alike := sorted(" and ".join(sorted(same)) for same in unpadded.values() if len(same) > 1):
        remarks.problems.append(
            f"Patient keys that differ only in leading zeros count as different patients: {some(alike)}."
            " If a spreadsheet dropped the zeros, put them back."
        )
    return keys


def same_patient(keys: Sequence[str]) -> Pairs:
    first: dict[str, int] = {}
    return np.array([(first.setdefault(key, place), place) for place, key in enumerate(keys) if key], np.intp).reshape(
        -1, 2
    )


def join(size: int, *links: Pairs) -> NDArray[np.intp]:
    """A number for each image, the same for images that links connect, counted in order of first appearance."""
    one, other = np.concatenate(links).T
    graph = coo_array((np.ones(len(one), bool), (one, other)), shape=(size, size))
    return pd.factorize(connected_components(graph, directed=False)[1])[0]


def leaks(group: pd.Series, given: pd.Series) -> pd.Series:
    """The images that no model may learn from, because their group is also in a set that judges it."""
    tested = group.isin(group[given.isin(["test", "external"])])
    validated = group.isin(group[given == "val"])
    return (given.isin(["", "train", "val"]) & tested) | ((given == "train") & validated)
