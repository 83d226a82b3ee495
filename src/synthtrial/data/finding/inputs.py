"""The local files and folders that `fetch` reads."""

import os
from pathlib import Path

from synthtrial.data.finding.finder import Finder
from synthtrial.data.finding.listing import is_table
from synthtrial.data.finding.locate import local_path
from synthtrial.data.finding.tables import NotAnImageTable, read_tables
from synthtrial.data.finding.walk import walk
from synthtrial.data.params import DataParams


def local_inputs(params: DataParams) -> dict[str, Path | None]:
    source, labels = local_path(params.source), local_path(params.labels)
    if labels and not labels.exists() and not (source and is_table(source)):
        labels = None  # a table inside the source; `fetch` says so if it is not
    return {
        "source": source,
        "labels": labels,
        "images": _images_elsewhere(params, source, labels),
        "external": local_path(params.external),
        "masks": local_path(params.masks),
        "exclude": Path(params.exclude).expanduser() if params.exclude else None,
    }


def _images_elsewhere(params: DataParams, source: Path | None, labels: Path | None) -> Path | None:
    """The common folder of the files that a table lists outside the source."""
    if source and source.is_dir():
        contents = walk(source)
        finder, paths = Finder(source, contents.images), [labels] if labels else list(contents.tables.values())
    elif source and source.exists() and is_table(source):
        finder, paths = Finder(source.parent), [source]
    elif labels:  # beside an archive, only a path that leads straight to a file is outside it
        finder, paths = Finder(labels.parent, {}), [labels]
    else:
        return None
    files = []
    for path in paths:
        try:
            tables = read_tables(path, params.named_columns())
        except NotAnImageTable:
            continue
        cells = ((table.cell(line, role), role) for table in tables for line in table.rows for role in ("path", "mask"))
        files += [finder.find(cell, path, column=role)[1].absolute() for cell, role in cells if cell]
    inside = finder.root if source and source.is_dir() else None
    outside = {folder for folder in {file.parent for file in files} if folder.exists()}
    outside = {folder for folder in outside if not (inside and folder.resolve().is_relative_to(inside.resolve()))}
    return Path(os.path.commonpath(list(outside))) if outside else None
