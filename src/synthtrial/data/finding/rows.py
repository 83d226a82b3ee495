"""From a table's rows to entries."""

import re

from synthtrial.core.errors import UserError
from synthtrial.data.finding.entries import Entry, Remarks, count, some, spelling, tidy
from synthtrial.data.finding.finder import Finder
from synthtrial.data.finding.folders import split_in
from synthtrial.data.finding.tables import Table

_BLANK = re.compile(r"|-+|\?|n/a|nan|null|#\w+[/\w]*[!?]|#n/a")
"""What people, pandas and Excel write for a missing value. `none` and `NA` can be classes."""


def _value(cell: str) -> str:
    return "" if _BLANK.fullmatch(spelling(cell)) else tidy(cell)


def read_rows(tables: list[Table], finder: Finder, remarks: Remarks, *, keep_split: bool) -> list[Entry]:
    """An entry an image, sorted by origin. Several tables are read together if their names are train, val and test."""
    splits = [split_in(table.sheet or table.path.stem)[0] if len(tables) > 1 else "" for table in tables]
    if len(tables) > 1 and not all(splits):
        raise UserError(
            f"Several tables list images: {some(table.name for table in tables)}."
            " Name one file, with one such sheet, in data.labels (--labels for `synthtrial check`)."
        )
    entries: dict[str, Entry] = {}
    repeats = []
    for table, split in zip(tables, splits, strict=True):
        if not table.rows:
            raise UserError(f"{table.name} has a header but no rows.")
        meta = _meta_names(table)
        for line, row in table.rows.items():
            place = f"{table.name}, row {line}"
            entry = _entry(table, line, finder, place)
            entry.given = (_given(table.cell(line, "split"), place) or split) if keep_split else ""
            entry.meta = {name: tidy(row[column]) for column, name in meta.items()}
            if (first := entries.setdefault(entry.origin, entry)) is not entry:
                _require_same(first, entry)
                first.masks += tuple(mask for mask in entry.masks if mask not in first.masks)
                repeats.append(entry.origin)
        used = ", ".join(f"{role} from '{table.header[column]}'" for role, column in table.columns.items())
        remarks.notes.append(f"Read {table.name}: {used}.")
    if repeats:
        remarks.notes.append(f"Read {count(len(repeats), 'repeated row')} only once: {some(repeats)}.")
    return [entries[origin] for origin in sorted(entries)]


def _entry(table: Table, line: int, finder: Finder, place: str) -> Entry:
    if not (written := table.cell(line, "path")):
        raise UserError(f"{place}, names no image. Fill in '{table.header[table.columns['path']]}' or delete the row.")
    entry = Entry(*finder.find(written, table.path), row=place)
    label = table.cell(line, "label")
    entry.label, entry.patient = label if label == "-" else _value(label), _value(table.cell(line, "patient"))
    if _value(mask := table.cell(line, "mask")):
        entry.masks = (finder.find(mask, table.path, column="mask")[1],)
    return entry


def _given(cell: str, place: str) -> str:
    split, rest = split_in(cell)
    if rest == "external":
        return rest
    if rest:
        raise UserError(
            f"{place}, has the split '{cell}'. Write train, val, test or external; or set data.given_split to ignore."
        )
    return split


def _require_same(first: Entry, again: Entry) -> None:
    for what in ("label", "patient", "given"):
        if spelling(one := getattr(first, what)) != spelling(other := getattr(again, what)):
            raise UserError(
                f"{first.row}, and {again.row}, list {first.origin} as both '{one}' and '{other}'. Keep one row."
            )


def _meta_names(table: Table) -> dict[int, str]:
    names = {table.columns["site"]: "site"} if "site" in table.columns else {}
    for column, title in enumerate(table.header):
        if title and column not in table.columns.values():
            name = re.sub(r"\W+", "_", spelling(title)).strip("_")
            names[column] = f"{name}_{column + 1}" if not name or name in names.values() else name
    return names
