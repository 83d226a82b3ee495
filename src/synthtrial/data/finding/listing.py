"""Listing a source of any kind: which images it holds, with their labels, patients, split and masks."""

from pathlib import Path

from synthtrial.core.errors import UserError
from synthtrial.data.finding import folders, patients
from synthtrial.data.finding.archives import unpack
from synthtrial.data.finding.entries import Entry, Listing, Remarks, count, some
from synthtrial.data.finding.finder import Finder
from synthtrial.data.finding.labels import label_by_pattern
from synthtrial.data.finding.locate import local_path, locate
from synthtrial.data.finding.medmnist import read_arrays
from synthtrial.data.finding.public import by_file_names
from synthtrial.data.finding.rows import read_rows
from synthtrial.data.finding.tables import NotAnImageTable, Table, read_tables, require_named
from synthtrial.data.finding.walk import TEXT_TABLES, WORKBOOKS, Contents, walk
from synthtrial.data.params import DataParams


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (*TEXT_TABLES, *WORKBOOKS, ".txt") and not path.is_dir()


def list_source(
    params: DataParams, downloads: Path, remarks: Remarks, *, main: bool = True, labelled: bool = True
) -> Listing:
    """List `params.source`.

    The user's column names and patterns must apply to the `main` source. Other sources use them where they fit.
    """
    path = locate(params.source, params.checksum, downloads)
    if path.suffix.lower() == ".npz":
        if main and (unused := params.set_for_files()):
            raise UserError(f"{path.name} holds its own labels and no file names. Set {some(unused, 9)} to null.")
        return read_arrays(unpack(path, downloads), path.name)
    if is_table(path) and (params.labels or not main):
        raise UserError(f"{path} is a table. Give the folder or archive that holds the images here.")

    if is_table(path):
        contents, finder = Contents(), Finder(path.parent, confined=local_path(params.source) is None)
        tables = read_tables(path, params.named_columns())
    else:
        root = path if path.is_dir() else unpack(path, downloads)
        contents = walk(root)
        # A table that came inside an archive or a second source must not reach other files on this machine.
        finder = Finder(root, contents.images, confined=not main or (root != path and not params.labels))
        tables = _tables(params, contents, finder, remarks)
    if main:
        _require_use(params, tables)

    if tables:
        listing = Listing(read_rows(tables, finder, remarks, keep_split=params.given_split == "keep"))
        _note_unlisted(listing, contents, remarks)
        if listing.unlisted > len(listing.entries) and main and not params.labels:
            raise UserError(
                f"{tables[0].name} lists only {len(listing.entries):,} images, and {listing.unlisted:,} others lie"
                " beside them. To use only those, name it in data.labels (--labels for `synthtrial check`);"
                " else complete it, or move it out of the source."
            )
    else:
        listing = Listing(folders.pair_masks(contents.images, remarks))
    if not listing.entries:
        others = (
            f" It holds {some([*contents.tables, *contents.others])}." if contents.tables or contents.others else ""
        )
        raise UserError(f"{path} holds no PNG, JPEG, TIFF, BMP, WebP or DICOM images.{others}")
    if contents.others:
        remarks.notes.append(f"Passed over {count(len(contents.others), 'other file')}: {some(contents.others)}.")
    _interpret(listing, params, tables, remarks, main=main, labelled=labelled)
    return listing


def _tables(params: DataParams, contents: Contents, finder: Finder, remarks: Remarks) -> list[Table]:
    """The table that the user names, else those in the source that list its images."""
    if params.labels:
        path = Path(params.labels).expanduser()
        return read_tables(path if path.exists() else contents.tables.get(params.labels, path), params.named_columns())
    tables = []
    for origin, path in contents.tables.items():
        try:
            found = read_tables(path, params.named_columns())
        except NotAnImageTable as error:
            remarks.problems.append(f"Did not use a table. {error}".replace(str(path), origin))
            continue
        for table in found:
            cells = (table.cell(line, "path") for line in table.rows)
            if not any(cell and finder.find(cell, path)[1].exists() for cell in cells):
                remarks.problems.append(f"Did not use the table {origin}: it names none of the images.")
            elif len(table.columns) == 1 and len(table.rows) < len(contents.images) / 2:
                remarks.notes.append(f"Did not use the table {origin}: it only names some images.")
            else:
                tables.append(table)
    return [table for table in tables if "label" in table.columns] or tables


def _require_use(params: DataParams, tables: list[Table]) -> None:
    if (named := params.named_columns()) and not tables:
        raise UserError(
            f"data.{next(iter(named))}_column is set, but no table with it lists the images. Set data.labels."
        )
    for table in tables:
        require_named(table, named)


def _note_unlisted(listing: Listing, contents: Contents, remarks: Remarks) -> None:
    """Masks that lie beside a table's images are used although the table has no column for them."""
    beside = {entry.origin: entry for entry in folders.pair_masks(contents.images, Remarks())}
    if not any(entry.masks for entry in listing.entries):
        for entry in listing.entries:
            entry.masks = beside[entry.origin].masks if entry.origin in beside else ()
    listed = {entry.origin for entry in listing.entries}
    masks = {str(mask) for entry in listing.entries for mask in entry.masks}
    if rest := [origin for origin in beside if origin not in listed and str(contents.images[origin]) not in masks]:
        listing.unlisted = len(rest)
        remarks.problems.append(f"Left out {count(len(rest), 'image')} that the table does not list: {some(rest)}.")


def _interpret(
    listing: Listing, params: DataParams, tables: list[Table], remarks: Remarks, *, main: bool, labelled: bool
) -> None:
    """Fill in from the paths what no table has said."""
    entries, roles = listing.entries, {role for table in tables for role in table.columns}
    listing.public = known = by_file_names([entry.origin.rpartition("/")[2] for entry in entries])
    names = folders.read_splits(
        [Entry(entry.origin, entry.pixels) for entry in entries] if "split" in roles else entries
    )

    by_folder = False
    if params.label_pattern and main:
        listing.label_pattern = params.label_pattern
        label_by_pattern(entries, params.label_pattern)
    elif "label" not in roles and labelled:
        flat = len({tuple(path) for path in names.values()}) == 1
        listing.label_pattern = (params.label_pattern or (known.label_pattern if known else None)) if flat else None
        if listing.label_pattern:
            label_by_pattern(entries, listing.label_pattern)
            remarks.notes.append(f"Took the classes from the file names, with the pattern {listing.label_pattern}.")
        elif tables and flat and main:
            raise UserError(
                f"{tables[0].name} has no column 'label'; it has {some(tables[0].header, 12)}."
                " Name the column of classes with data.label_column (--label-column for `synthtrial check`)."
            )
        else:
            by_folder = True
            folders.label_by_folder(entries, names)

    if params.patient_pattern == "none":
        for entry in entries:
            entry.patient = ""
    elif params.patient_pattern and (main or "patient" not in roles):
        listing.patient_pattern = params.patient_pattern
    elif "patient" not in roles and known:
        listing.patient_pattern = known.patient_pattern
        if known.patient_pattern:
            remarks.notes.append(f"Recognised {known.name}, and took its patient pattern: {known.patient_pattern}")
    elif "patient" not in roles:
        nested = all(len(path) > by_folder for path in names.values()) and len(names) > 1
        listing.suggested_pattern, sure = patients.suggest(entries, in_subfolders=nested)
        listing.patient_pattern = listing.suggested_pattern if sure else None
    if listing.patient_pattern:
        for entry, key in zip(entries, patients.keys(entries, listing.patient_pattern), strict=True):
            entry.patient = key
        if main and not any(entry.patient for entry in entries):
            raise UserError(
                f"data.patient_pattern '{listing.patient_pattern}' matches no path, such as {entries[0].origin}."
            )
