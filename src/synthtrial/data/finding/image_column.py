"""Which column of a table names the images: the one whose cells lead to the most of them, whatever its name."""

from collections.abc import Iterable
from dataclasses import dataclass

from synthtrial.core.errors import UserError
from synthtrial.data.finding.entries import option, some
from synthtrial.data.finding.finder import Finder
from synthtrial.data.finding.tables import Table, key_of, rank
from synthtrial.data.finding.walk import PICTURES
from synthtrial.data.finding.words import has_digit

_SAMPLE = 100


@dataclass(frozen=True)
class Keyed:
    table: Table
    column: int
    by_file: bool
    """Whether a cell names one file. Else it names a folder or a patient, and so all of their images."""
    mask: int | None = None


def _cells(table: Table, column: int) -> list[str]:
    return list(dict.fromkeys(row[column] for row in table.rows.values() if row[column]))


def _is_file_name(cell: str) -> bool:
    return cell.lower().endswith(PICTURES)


def names_files(table: Table) -> list[int]:
    """The columns that hold file names with an extension."""
    rows = list(table.rows.values())[:_SAMPLE] or [table.header]
    return [place for place in range(len(table.header)) if any(_is_file_name(row[place]) for row in rows)]


def find_key(table: Table, finder: Finder, named: dict[str, str]) -> Keyed | None:
    """None for a table that names no image. `named` holds the user's column names, by role."""
    files = names_files(table)
    if any(_is_file_name(table.header[place]) for place in files):
        table = table.without_header()
    keys = list(map(key_of, table.header))
    chosen = {role: [keys.index(key_of(name))] for role, name in named.items() if key_of(name) in keys}
    masks = chosen.get("mask") or [
        place for place, name in enumerate(table.header) if rank(name, "mask") and _reach(table, place, finder)
    ]

    def reaching(places: Iterable[int]) -> dict[int, tuple[bool, set[str]]]:
        found = {place: _reach(table, place, finder, sure="path" in chosen) for place in places if place not in masks}
        return {place: reach for place, reach in found.items() if reach}

    if not (reach := reaching(chosen["path"]) if "path" in chosen else reaching(files) or reaching(range(len(keys)))):
        return None
    fit = {at: (len(images), len(_cells(table, at)), by_file) for at, (by_file, images) in reach.items()}
    best = max(reach, key=lambda place: (*fit[place], rank(table.header[place], "path")))
    if others := [place for place in reach if place in files and not reach[place][1] & reach[best][1]]:
        # Masks under another name, or the other eye.
        masks = masks or [place for place in (best, *others) if not reach[place][1] & finder.images.keys()]
        if len(left := [place for place in (best, *others) if place not in masks]) != 1:
            raise UserError(
                f"A row of {table.name} names several images, in {some(table.header[at] for at in (best, *others))}."
                " Give each image a row of its own, with its class and patient; or name a column of masks with"
                f" {option('mask_column')}; or use one column alone, with {option('path_column')}."
            )
        best = left[0]
    first = table.header[best]
    if has_digit(first) and table.top not in table.rows and (finder.files(first, table.path) or finder.holding(first)):
        table = table.without_header()
    return Keyed(table, best, reach[best][0], next(iter(masks), None))


def _reach(table: Table, column: int, finder: Finder, *, sure: bool = False) -> tuple[bool, set[str]] | None:
    """Whether the column names files one by one, and the files that it leads to."""
    cells, name = _cells(table, column), table.header[column]
    sample = cells[:: max(1, len(cells) // _SAMPLE)]
    sure = sure or bool(rank(name, "path") or rank(name, "patient")) or any(map(_is_file_name, sample))
    if not sure and (not name or name.startswith("Unnamed") or rank(name, "label") or len(cells) < 4):
        return None
    if not sure and not any(finder.files(cell, table.path) or finder.holding(cell) for cell in sample):
        return None
    hits = [found for cell in cells if (found := finder.files(cell, table.path))]
    by_file, images = True, {origin for found in hits for origin in found}
    if not any(map(_is_file_name, sample)):
        held = [found for cell in cells if (found := finder.holding(cell))]
        together = {origin for found in held for origin in found}
        if (len(together), len(held)) > (len(images), len(hits)) and (sure or len(held) >= len(table.rows) / 10):
            by_file, hits, images = False, held, together
    # Ages and counts also lead to files such as 54.png, but only some do.
    numbers = all(len(cell) < 5 and cell.isdigit() for cell in sample)
    if not sure and numbers and (len(hits) < 0.9 * len(cells) or len(cells) < len(table.rows) / 2):
        return None
    return (by_file, images) if images else None
