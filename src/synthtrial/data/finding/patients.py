"""Who each image belongs to. Whatever any credible key links is one patient, since joining too much leaks nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from synthtrial.core.errors import UserError
from synthtrial.data.finding.columns import DESCRIBES
from synthtrial.data.finding.entries import Entry, Remarks, count, option, some, spelling
from synthtrial.data.finding.headers import Header
from synthtrial.data.finding.joining import Column
from synthtrial.data.finding.labels import search
from synthtrial.data.finding.path_keys import Key, Trust, follows_class
from synthtrial.data.finding.tables import key_of, rank
from synthtrial.data.finding.words import MANY, VERY_MANY, are_dates, are_identifiers, plain

LOCAL = "local "
"""Starts a key that means nothing outside its source: a guessed 12 here is not another hospital's 12."""
_NOBODY = re.compile(r"|unknown|anon(?:ymous|ymi[sz]ed)?|removed|none|missing")
_IDENTIFIES = re.compile(
    r"(?:id|uid)$|\b(?:no|nr|num|number|code|key|name|patient\w*|case|lesion|slide|study|accession)\b"
)
_MOST_JOINED = 8
"""A further key that joins more patients than this, on average, numbers something else, such as slides."""


def keys(entries: list[Entry], pattern: str) -> list[str]:
    """The key is the first bracketed part that holds a wildcard, else the whole match, and "" without a match.

    So `(P\\d+)_.*` and `person\\d+_(bacteria|virus)` both mean what their writer meant.
    """
    if "(?P<patient>" not in pattern:
        pattern = re.sub(r"(?<![\\\[])\((?!\?)(?=[^()]*(?:\\[dwS]|[\[.+*{]))", "(?P<patient>", pattern, count=1)
    found = (search(pattern, entry.origin) for entry in entries)
    return [(match.groupdict().get("patient") or match[0]) if match else "" for match in found]


def column_key(column: Column, trust: Trust) -> Key:
    return Key(str(column), column.cells, trust, f"{option('patient_column')} to '{column.name}'")


def column_keys(columns: list[Column], labels: dict[str, str], remarks: Remarks) -> Iterator[Key]:
    """The columns that are called a patient, and those that repeat with many values."""
    classes = len(set(labels.values()))
    for column in columns:
        cells = {origin: cell for origin, cell in column.cells.items() if cell and origin in labels}
        values = set(cells.values())
        if rank(column.name, "patient"):
            yield column_key(column, Trust.NAMED)
        elif len(values) == len(cells) > classes and re.fullmatch("(case|lesion)(id)?", key_of(column.name)):
            yield column_key(column, Trust.LIKELY)
        elif max(classes, 3) < len(values) < len(cells) and not _measures(column.name, values):
            trust = Trust.LIKELY if column.is_key else _weigh(column.name, cells, labels)
            if trust is not None:
                yield column_key(column, trust)
            elif len(values) >= MANY:
                remarks.notes.append(f"Did not take {column} for the patient, though its values repeat.")


def _measures(name: str, values: set[str]) -> bool:
    fractions = any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", value) for value in values)
    return fractions or are_dates(values) or bool(DESCRIBES.search(plain(name)) and not plain(name).endswith("id"))


def _weigh(name: str, cells: dict[str, str], labels: dict[str, str]) -> Trust | None:
    """Two signs make a column a patient key, and one a question."""
    values, rows = set(cells.values()), list(cells.values())
    identifies, steady = bool(_IDENTIFIES.search(plain(name))), follows_class(cells, labels)
    if len(values) < MANY:
        return Trust.LIKELY if identifies and steady else None
    coded = are_identifiers(values) and not all(len(value) < 4 and value.isdigit() for value in map(spelling, values))
    together = sum(one == other for one, other in pairwise(rows)) > (len(rows) - len(values)) / 2
    small = len(rows) <= 20 * len(values)
    if identifies + steady + coded * (1 + small) >= 2:
        return Trust.LIKELY
    doubtful = identifies or steady or coded or (small and (together or len(values) > VERY_MANY))
    return Trust.DOUBTFUL if doubtful else None


def header_keys(headers: dict[str, Header], remarks: Remarks) -> Iterator[Key]:
    for what, trust, field in (("patient", Trust.NAMED, "patient"), ("study", Trust.LIKELY, "study")):
        values = {origin: value for origin, header in headers.items() if (value := getattr(header, field))}
        common, size = next(iter(Counter(values.values()).most_common(1)), ("", 0))
        if size > max(len(values) / 2, 1):
            values = {origin: value for origin, value in values.items() if value != common}
            remarks.problems.append(
                f"{size:,} DICOM files have the same {what} ID, as after anonymising, so it was not used."
            )
        if trust == Trust.NAMED or len(set(values.values())) < len(values):
            yield Key(f"the DICOM {what} ID", values, trust, in_header=True)


def linked(keys: Sequence[Sequence[str]]) -> NDArray[np.intp]:
    """Pairs of places that share a key."""
    first: dict[str, int] = {}
    pairs = [(first.setdefault(key, place), place) for place, own in enumerate(keys) for key in own]
    return np.array(pairs, np.intp).reshape(-1, 2)


def join(size: int, *links: NDArray[np.intp]) -> NDArray[np.intp]:
    """A number for each image, the same for images that links connect, counted in order of first appearance."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    one, other = np.concatenate(links).T
    graph = coo_array((np.ones(len(one), bool), (one, other)), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _forms(key: Key, origin: str, space: str) -> tuple[str, ...]:
    """`12-045` is `12-45`, and also `12045`."""
    values = [value for value in key.values.get(origin, "").split("|") if not _NOBODY.fullmatch(plain(value))]
    forms = [plain(value) for value in values]
    if key.trust == Trust.NAMED:
        forms += [plain(re.sub(r"[\W_]", "", spelling(value))) for value in values]
    return tuple(space + form for form in dict.fromkeys(forms))


def assign(entries: list[Entry], candidates: list[Key], remarks: Remarks) -> None:
    """Give each entry its keys, from the most trusted candidate down."""
    size, used, settled, groups = len(entries), list[Key](), False, len(entries)
    for key in sorted(candidates, key=lambda key: -key.trust):
        # Across sources, headers are compared with headers, and the first name for a patient with the other's.
        spaces = [f"{'' if key.in_header else LOCAL}{key.what} ", *[""] * (key.trust == Trust.NAMED and not used)]
        own = [tuple(form for space in spaces for form in _forms(key, entry.origin, space)) for entry in entries]
        together = [entry.keys + more for entry, more in zip(entries, own, strict=True)]
        left = int(join(size, linked(together)).max()) + 1
        joins, fills = left < groups, any(more and not entry.keys for entry, more in zip(entries, own, strict=True))
        if not (joins or (key.trust and fills) or (key.in_header and any(own))):
            continue
        collapses = joins and groups < size and (left < groups / _MOST_JOINED or left < min(groups, 4))
        if joins and not _credible(key, settled=settled, collapses=collapses, left=left):
            remarks.notes.append(f"Did not take {key.what} for the patient, since {used[0].what} fits better.")
            continue
        for entry, linking, more in zip(entries, together, own, strict=True):
            entry.keys = linking
            if more and (not entry.patient or (joins and groups == size)):
                entry.patient = key.values[entry.origin]
        # A patient's ID that never repeats, or one in a header, may be only a visit's.
        settled |= key.trust == Trust.NAMED and left < size and all(own) and not key.in_header
        used, groups = [*used, key], left
    if not used:
        remarks.notes.append("No patient key: each image counts as its own patient, apart from copies.")
        return
    remarks.notes.append(f"Took the patients from {', joined with '.join(key.what for key in used)}.")
    if unknown := [entry.origin for entry in entries if not entry.keys]:
        some_of = f"{count(len(unknown), 'image')}, so each counts as a patient: {some(unknown)}"
        remarks.problems.append(f"No patient key for {some_of}.")


def _credible(key: Key, *, settled: bool, collapses: bool, left: int) -> bool:
    """Whether a key that joins further images is used. Asks if that could go either way."""
    if key.trust == Trust.NAMED and collapses and left < 4:
        if key.in_header:
            return False
        raise UserError(
            f"The patients by {key.what} contradict another key: together they leave {count(left, 'patient')}."
            f" Choose with {option('patient_column')} or {option('patient_pattern')}."
        )
    if key.trust == Trust.NAMED:
        return True
    if settled or (collapses and (key.restarts or key.in_header)):
        return False
    if collapses or key.trust == Trust.DOUBTFUL:
        raise UserError(
            f"Images share {key.what}, which could be the patient. If it is, set {key.choice}. If another column or"
            " part of the path is, name that; if none is, set data.patient_pattern to none."
        )
    return True
