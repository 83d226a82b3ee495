"""All tables of a source, joined by image into one set of columns."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from synthtrial.core.errors import UserError, nearest
from synthtrial.data.finding.entries import Entry, Remarks, count, option, some, spelling, tidy
from synthtrial.data.finding.finder import Finder
from synthtrial.data.finding.image_column import Keyed, find_key, names_files
from synthtrial.data.finding.tables import Table, key_of, rank
from synthtrial.data.finding.words import plain, split_in

_BLANK = re.compile(r"|\?|n/a|nan|null|#\w+[/\w]*[!?]|#n/a")
"""What people, pandas and Excel write for a missing value. `none`, `NA` and `-` can be classes."""


@dataclass
class Column:
    name: str
    table: str
    named: bool
    """Whether it is in the table that the user names."""
    cells: dict[str, str] = field(default_factory=dict)
    """By origin. Where an image's rows differ, all values, with `|` between them."""
    clash: str = ""
    """The first such difference, for a message."""
    is_key: bool = False
    """Whether its cells name the folders or patients that hold the images."""

    def __str__(self) -> str:
        return f"'{self.name}' in {self.table}"

    @cached_property
    def values(self) -> set[str]:
        return set(map(spelling, set(self.cells.values()))) - {""}

    def add(self, entry: Entry, value: str, place: str) -> None:
        if not (known := self.cells.get(entry.origin)):
            self.cells[entry.origin] = value
        elif value and spelling(value) not in map(spelling, [known, *known.split("|")]):
            self.clash = self.clash or f"{entry.row}, and {place}, list {entry.origin} as both '{known}' and '{value}'."
            self.cells[entry.origin] += f"|{value}"


@dataclass
class Joined:
    entries: dict[str, Entry] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)
    split: Column = field(default_factory=lambda: Column("split", "the tables' names", named=False))
    listed: set[str] = field(default_factory=set)
    """The images in the table that the user names."""
    used: list[Keyed] = field(default_factory=list)
    unused: list[Table] = field(default_factory=list)

    def named(self, name: str, parameter: str) -> Column:
        """The column that a parameter names."""
        alike = [column for column in self.columns.values() if key_of(column.name) == key_of(name)]
        if column := self.columns.get(spelling(name)) or next(iter(alike), None):
            return column
        if not self.columns:
            raise UserError(f"data.{parameter} is set, but no table with it lists the images. Set data.labels.")
        raise UserError(
            f"{some(keyed.table.name for keyed in self.used)} has no column '{name}' (data.{parameter})."
            f" Did you mean '{nearest(name, [column.name for column in self.columns.values()])}'?"
        )


def join(own: list[Table], found: list[Table], finder: Finder, named: dict[str, str], remarks: Remarks) -> Joined:
    """`own` are the sheets that the user names. Their columns outrank those of the tables `found` in the source."""
    joined = Joined()
    # Tables of files come first, so that a table of patients can follow one of their columns.
    for table in [table for tables in (own, found) for table in sorted(tables, key=_finest_first)]:
        through = None if names_files(table) else _shared_key(table, joined)
        keyed = Keyed(table, through[0], by_file=False) if through else find_key(table, finder, named)
        if not keyed:
            joined.unused.append(table)
            continue
        if table.fault:
            raise UserError(table.fault)
        joined.used.append(keyed)
        _add(joined, keyed, finder, through[1] if through else None, remarks, named=any(table is one for one in own))
    return joined


def _finest_first(table: Table) -> tuple[bool, int]:
    return not names_files(table), -len(table.rows)


def _shared_key(table: Table, joined: Joined) -> tuple[int, dict[str, list[str]]] | None:
    """A column of ids that names the table's rows and that an earlier table also has; and the images by its values."""
    if any(rank(name, "path") > 1 for name in table.header):
        return None
    for place, name in enumerate(table.header):
        column, values = joined.columns.get(spelling(name)), {plain(row[place]) for row in table.rows.values()}
        if column and len(values) == len(table.rows) and (rank(name, "patient") or key_of(name).endswith("id")):
            images = defaultdict(list)
            for origin, cell in column.cells.items():
                images[plain(cell)].append(origin)
            if len(values & images.keys()) > min(len(values), len(images)) / 2:
                return place, images
    return None


def _add(
    joined: Joined, keyed: Keyed, finder: Finder, through: dict[str, list[str]] | None, remarks: Remarks, *, named: bool
) -> None:
    table, columns, strays = keyed.table, {}, []
    for place, name in enumerate(table.header):
        if name and place != keyed.mask and not (place == keyed.column and keyed.by_file):
            taken = spelling(name) in map(spelling, table.header[:place])
            name = f"{name} {place + 1}" if taken else name
            column = joined.columns.setdefault(spelling(name), Column(name, table.name, named))
            column.is_key |= place == keyed.column
            if named or not column.named:
                columns[place] = column
    split = split_in(table.sheet or table.path.stem)[0]
    hints = [table.sheet, table.path.stem, *table.path.parent.parts[-2:]]
    for line, row in table.rows.items():
        where, written = f"{table.name}, row {line}", row[keyed.column]
        if not written:
            raise UserError(f"{where}, names no image. Fill in '{table.header[keyed.column]}' or delete the row.")
        if keyed.by_file:
            origins = [_one_file(written, keyed, finder, [*hints, *row])]
        elif not (origins := through.get(plain(written), []) if through else finder.holding(written)):
            strays.append(written)
        values = {place: "" if _BLANK.fullmatch(spelling(row[place])) else tidy(row[place]) for place in columns}
        for origin in origins:
            entry = joined.entries.get(origin) or Entry(origin, finder.path(origin), row=where)
            joined.entries[origin] = entry
            joined.listed.update([origin] * named)
            joined.split.add(entry, split, where)
            for place, column in columns.items():
                column.add(entry, values[place], where)
            if keyed.mask is not None and not _BLANK.fullmatch(spelling(cell := row[keyed.mask]).strip("-")):
                mask = finder.path(_one_file(cell, keyed, finder, [*hints, *row], mask=True))
                entry.masks += (mask,) * (mask not in entry.masks)
    kind = "images" if keyed.by_file else "patients or folders"
    remarks.notes.append(f"Read {table.name}, which names the {kind} in '{table.header[keyed.column]}'.")
    if strays:
        remarks.problems.append(f"{table.name} has {count(len(strays), 'row')} without images: {some(strays)}.")


def _one_file(written: str, keyed: Keyed, finder: Finder, hints: list[str], *, mask: bool = False) -> str:
    found = finder.files(written, keyed.table.path) or [written.replace("\\", "/")]
    for hint in (
        filter(None, hints) if len(found) > 9 and not mask else ()
    ):  # such as the patient's folder, where each holds a 1.png
        if len(below := finder.files(f"{hint}/{written}", keyed.table.path)) == 1 and "/" in below[0]:
            return below[0]
    if len(found) > 1 and len(found := finder.narrow(found, hints, mask=mask)) > 1:
        raise UserError(
            f"In {keyed.table.name}, '{written}' could be {some(found)}. Write the path with its folders, or name"
            f" another column with {option('mask_column' if mask else 'path_column')}."
        )
    return found[0]
