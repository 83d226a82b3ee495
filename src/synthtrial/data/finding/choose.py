"""Leaving images out on request: by a list, or to keep a subset of the classes."""

from pathlib import Path

from synthtrial.core.errors import UserError, nearest
from synthtrial.core.seeds import seed_for
from synthtrial.data.finding.entries import Entry, some, spelling
from synthtrial.data.finding.finder import NameIndex
from synthtrial.data.finding.tables import rank, read_sheets, read_text
from synthtrial.data.finding.walk import TEXT_TABLES, WORKBOOKS


def without_excluded(path: Path, *sources: list[Entry]) -> list[list[Entry]]:
    """Each source without the images on the list. A line that fits no image, or several, is an error."""
    if not path.is_file():
        raise UserError(f"The list of images to exclude, {path}, does not exist (data.exclude).")
    index = NameIndex({entry.origin for entries in sources for entry in entries})
    matches = {line: sorted(index.matches(line)) for line in _lines(path)}
    if unknown := [line for line, found in matches.items() if not found]:
        raise UserError(
            f"{path} lists images that the source does not hold: {some(unknown, 20)}. Mend or delete those lines."
        )
    for line, found in matches.items():
        if len(found) > 1:
            raise UserError(f"In {path}, '{line}' could be {some(found)}. Write the path with its folders.")
    excluded = {found[0] for found in matches.values()}
    return [[entry for entry in entries if entry.origin not in excluded] for entries in sources]


def _lines(path: Path) -> list[str]:
    if path.suffix.lower() in TEXT_TABLES + WORKBOOKS:
        lines = []
        for table in read_sheets(path):
            ranks = [rank(name, "path") for name in table.header]
            rows = (table if any(ranks) else table.without_header()).rows
            lines += [row[ranks.index(max(ranks))] for row in rows.values()]
        return lines
    texts = (line.strip().strip('"') for line in read_text(path).splitlines())
    return [line for line in texts if line and not line.startswith("#")]


def subset(entries: list[Entry], wanted: dict[str, int | str]) -> list[Entry]:
    """The draw ranks images by a hash of their path, so a larger number keeps the images of a smaller one."""
    classes = {spelling(entry.label): entry.label for entry in entries}
    kept = set()
    for name, number in wanted.items():
        if (label := classes.get(spelling(name))) is None:
            raise UserError(f"data.subset names the class '{name}'. Did you mean '{nearest(name, classes.values())}'?")
        origins = sorted((e.origin for e in entries if e.label == label), key=lambda o: (seed_for("subset", o), o))
        if isinstance(number, int) and number > len(origins):
            raise UserError(f"data.subset asks for {number} images of '{label}', which has {len(origins)}. Write all.")
        kept |= set(origins[:number] if isinstance(number, int) else origins)
    return [entry for entry in entries if entry.origin in kept]
