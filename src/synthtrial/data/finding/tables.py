"""Reading a CSV, TSV or workbook as text, and finding its header and what its columns mean."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from synthtrial.core.errors import UserError, nearest
from synthtrial.data.finding.entries import some, spelling, tidy
from synthtrial.data.finding.walk import WORKBOOKS

_ID = "(id|no|nr|num|number|code|key)?"
USUAL_NAMES = {
    "path": (
        "path",
        "(file|image|img|dicom|relative|full)(file)?path",
        "(image|img|dicom)?file(name)?|fname|(image|img)name",
        "(image|img|picture|photo)s?",
        "(image|img|file)(id|index)|idcode|sopinstanceuid",
        "id|name",
    ),
    "label": (
        "labels?",
        "class(name|label)?|diagnos[ei]s|dx|target|category|finding(label)?s?|pathology|groundtruth",
        "grade|outcome|y",
    ),
    "patient": (
        f"patient(en)?{_ID}",
        f"(anon|pseudo)?(patient|subject|participant|person|pat|pt){_ID}|pid|mrn",
        f"(case|slide|lesion){_ID}",
    ),
    "split": ("split", "(data)?(split|subset|partition)|set|traintest(split)?|usage"),
    "mask": ("(mask|segmentation|seg)s?(path|file|filename)?",),
    "site": ("site", f"(site|hospital|cent(er|re)|institution|clinic)(name|{_ID})"),
}
"""For each role, patterns for a column's name in lower case without spaces or punctuation, the likeliest first."""
_HEADER_WITHIN = 30
_BARE_SEPARATOR = re.compile(r"[,;|\t](?! )")
"""A separator without the space that follows it in prose."""


@dataclass(frozen=True)
class Table:
    path: Path
    sheet: str
    header: list[str]
    columns: dict[str, int]
    """The place in the header of each role that the table has."""
    rows: dict[int, list[str]]
    """By line number, each as long as the header."""

    @property
    def name(self) -> str:
        return f"{self.path.name} (sheet {self.sheet})" if self.sheet else self.path.name

    def cell(self, line: int, role: str) -> str:
        return self.rows[line][self.columns[role]] if role in self.columns else ""


class NotAnImageTable(UserError):
    """The file has no column of images."""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: 'CSV UTF-8', or xlsx).") from None


def read_tables(path: Path, named: dict[str, str]) -> list[Table]:
    """A table for each sheet that lists images. `named` holds the user's column names, by role."""
    if not path.is_file():
        raise UserError(f"The table {path} does not exist.")
    tables = []
    seen: list[list[str]] = []
    for sheet, readings in _sheets(path):
        # The header is the row that names the most roles. This passes over titles, and picks the separator.
        tops = [(grid, line) for grid in readings for line in range(min(len(grid), _HEADER_WITHIN))]
        roles = [_candidates(grid[line], named) for grid, line in tops]
        scores = [len(found) * ("path" in found) for found in roles]
        if any(scores):
            tables.append(_table(path, sheet, *tops[scores.index(max(scores))], named))
        seen += [[cell for cell in grid[line] if cell.strip()] for grid, line in tops]
    if not any(seen):
        raise NotAnImageTable(f"The table {path} is empty.")
    if not tables:
        widest = max(seen, key=len)
        raise NotAnImageTable(
            f"{path} has no column '{named.get('path', 'path')}' for the image files; it starts with:"
            f" {some(widest, 12)}. Add a header row, or name the column with data.path_column"
            " (--path-column for `synthtrial check`)."
        )
    return tables


def _sheets(path: Path) -> Iterator[tuple[str, list[list[list[str]]]]]:
    """Each sheet's name and the ways to read it: one for a workbook, one a separator for text."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            with CalamineWorkbook.from_path(path) as book:
                for name in book.sheet_names:
                    sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
                    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
                    # One cell for all of a patient's rows shows its value in each, but holds it only in the first.
                    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                        for row in rows[top + 1 : bottom + 1]:
                            row[column : column + 1] = rows[top][column : column + 1]
                    yield name if len(book.sheet_names) > 1 else "", [rows]
        else:
            text = read_text(path)
            marks = [mark for mark in ",;\t|" if mark in text[:10_000]] or [","]
            yield "", [list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True)) for mark in marks]
    except (CalamineError, csv.Error) as error:
        raise UserError(f"Cannot read the table {path}: {error}. Save it again as CSV or xlsx.") from None


def _text(cell: object) -> str:
    """Workbooks hold every number as a float, so the id 12 arrives as 12.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", spelling(name))


def _candidates(header: list[str], named: dict[str, str]) -> dict[str, list[int]]:
    """For each role, the columns that fit it best."""
    keys, taken, found = list(map(_key, header)), set(map(_key, named.values())), {}
    for role, patterns in USUAL_NAMES.items():
        for pattern in [re.escape(_key(named[role]))] if role in named else patterns:
            places = [place for place, key in enumerate(keys) if re.fullmatch(pattern, key)]
            if places := [place for place in places if role in named or keys[place] not in taken]:
                found[role] = places
                break
    return found


def _table(path: Path, sheet: str, grid: list[list[str]], top: int, named: dict[str, str]) -> Table:
    header, found = list(map(tidy, grid[top])), _candidates(grid[top], named)
    for role, places in found.items():
        if len(places) > 1:
            raise UserError(
                f"In {path}, the {role} could be in any of the columns {some(header[place] for place in places)}."
                f" Keep one, or choose with data.{role}_column (--{role}-column for `synthtrial check`)."
            )
    rows = {}
    for line, row in enumerate(grid[top + 1 :], top + 2):
        if any(cell.strip() for cell in row[len(header) :]):
            raise UserError(
                f"{path}, row {line}, has more cells than the header. Quote values that hold the separator."
            )
        swallowed = (text for cell in row for text in cell.splitlines()[1:])
        if path.suffix.lower() not in WORKBOOKS and any(
            len(_BARE_SEPARATOR.findall(text)) >= len(header) / 2 for text in swallowed
        ):
            raise UserError(f"{path}, row {line}, opens a quote that runs over the rows below it. Close or remove it.")
        if any(cell.strip() for cell in row):
            rows[line] = [cell.strip() for cell in row[: len(header)]] + [""] * (len(header) - len(row))
    return Table(path, sheet, header, {role: places[0] for role, places in found.items()}, rows)


def require_named(table: Table, named: dict[str, str]) -> None:
    for role in sorted(named.keys() - table.columns.keys()):
        raise UserError(
            f"{table.name} has no column '{named[role]}' (data.{role}_column)."
            f" Did you mean '{nearest(named[role], table.header)}'?"
        )
