"""Which of the joined columns hold the class, the split and the site."""

import re
from collections import Counter

from synthtrial.core.errors import UserError, nearest
from synthtrial.data.finding.entries import Remarks, count, option, some, spelling
from synthtrial.data.finding.joining import Column, Joined
from synthtrial.data.finding.params import SourceParams
from synthtrial.data.finding.tables import rank
from synthtrial.data.finding.words import are_identifiers, are_views, plain, split_in, why_no_classes

DESCRIBES = re.compile(
    r"\b(?:age|sex|gender|male|female|race|ethnicity|date|year|time|x|width|height|weight|size|spacing|fold|format"
    r"|url|source|dataset|scanner|device|manufacturer|modality|view|side|laterality|position|locali[sz]ation)\b"
)
"""Words in the names of columns that describe an image, and are neither its class nor its patient."""
_FLAGS = dict.fromkeys(("1", "true", "yes"), "positive") | dict.fromkeys(("0", "false", "no"), "negative")
_FLAGS |= {"-1": "uncertain", "-1.0": "uncertain", "": "blank"}


def by_name(columns: list[Column], role: str) -> Column | None:
    """The column with the most usual name for a role. One that covers few of the images gives way."""
    usual = [column for column in columns if rank(column.name, role) and column.values]
    most = max((len(column.cells) for column in usual), default=0)
    usual = [column for column in usual if len(column.cells) >= most / 2]
    best = [column for column in usual if rank(column.name, role) == max(rank(one.name, role) for one in usual)]
    if role != "site" and not all(_agrees(column, best[0].cells) for column in best[1:]):
        raise UserError(
            f"The {role} could be in any of the columns {some((column.name for column in best), 9)} of"
            f" {some(dict.fromkeys(column.table for column in best))}. Choose with {option(f'{role}_column')}."
        )
    return max(best, key=lambda column: max(map(len, column.values)), default=None)  # words before their codes


def split_column(joined: Joined, params: SourceParams) -> Column | None:
    if params.split_column:
        return joined.named(params.split_column, "split_column")
    columns = list(joined.columns.values())
    shown = [
        one for one in columns if one.values and all(split_in(value)[1] in ("", "external") for value in one.values)
    ]
    if len(shown) > 1 and not by_name(shown, "split") and params.given_split == "keep":
        raise UserError(f"The split could be any of {some(shown)}. Choose with {option('split_column')}.")
    return by_name(shown, "split") or next(iter(shown), None) or by_name(columns, "split")


def read_split(column: Column, joined: Joined) -> dict[str, str]:
    advice = f"set {option('given_split')} to ignore."
    if column.clash:
        raise UserError(f"{column.clash} Keep one row, or {advice}")
    said = {cell: split_in(cell) for cell in set(column.cells.values())}
    for origin, cell in column.cells.items():
        if said[cell][1] not in ("", "external"):
            where = joined.entries[origin].row
            raise UserError(f"{where}, has the split '{cell}'. Write train, val, test or external; or {advice}")
    return {origin: said[cell][0] or said[cell][1] for origin, cell in column.cells.items()}


def site_column(joined: Joined, params: SourceParams) -> Column | None:
    if params.site_column:
        return joined.named(params.site_column, "site_column")
    # A "hospital id" with many values is the patient's.
    columns = joined.columns.values()
    few = [one for one in columns if len(one.values) <= 20 or not plain(one.name).endswith(("id", "code"))]
    return by_name(few, "site")


def classes_by_table(
    joined: Joined, taken: list[Column], params: SourceParams, by_folder: dict[str, str], remarks: Remarks
) -> tuple[dict[str, str], list[Column]]:
    """Each origin's class, and the columns that say so. Both are empty if the tables hold no classes."""
    free = [one for one in joined.columns.values() if not one.is_key and not any(one is other for other in taken)]
    free = [column for column in free if column.named] or free
    open_ = [column for column in free if not (DESCRIBES.search(plain(column.name)) or rank(column.name, "patient"))]
    flags = [one for one in open_ if one.values <= _FLAGS.keys() and not rank(one.name, "label")]
    if params.label_column:
        column: Column | None = joined.named(params.label_column, "label_column")
    elif flag := next((one for one in free if spelling(one.name) == spelling(params.finding or "")), None):
        return _by_flag(flag, params, remarks), [flag]
    else:
        column = by_name([one for one in free if not are_views(one.values)], "label")
    if not column and len(flags) > 1 and not params.finding and (labels := _one_hot(flags)):
        remarks.notes.append(f"Took the classes from the one-hot columns {some((one.name for one in flags), 9)}.")
        return labels, flags
    if not column:
        if not joined.columns and params.finding:
            joined.named(params.finding, "finding")
        able = [one for one in open_ if not _no_classes(one) or (one in flags and one.values)]
        if not params.finding and (not able or any(_agrees(one, by_folder) for one in able)):
            return {}, []
        if len(flags) > 1 or (params.finding and len(able) != 1):
            raise _which_finding(some({one.table for one in able}), [one.name for one in flags], params.finding)
        # Under a name that says something else, a table's only such column does not outrank class folders.
        if len(able) > 1 or (len(set(by_folder.values())) > 1 and not able[0].name.startswith("column ")):
            folders = f" For the folders, set {option('label_pattern')}." * (len(set(by_folder.values())) > 1)
            raise UserError(f"The classes could be in {some(able, 12)}. Choose with {option('label_column')}.{folders}")
        column = able[0]
    remarks.notes.append(f"Took the classes from {column}.")
    return _by_column(column, params), [column]


def _no_classes(column: Column) -> str:
    if any("|" in value for value in column.values) and not column.clash:
        return ""
    sizes = Counter(spelling(cell) for cell in column.cells.values() if cell)
    if all(value.isdigit() for value in sizes) and 1 < len(sizes) <= 10 and max(map(len, sizes)) <= 2:
        return ""
    return (
        why_no_classes(sizes) or "numbers" * are_identifiers(sizes) or "names" * (len(sizes) == len(column.cells) > 2)
    )


def _agrees(column: Column, others: dict[str, str]) -> bool:
    pairs = {(spelling(cell), others.get(origin)) for origin, cell in column.cells.items()}
    return len(pairs) == len({cell for cell, _ in pairs}) == len({other for _, other in pairs}) > 1


def _one_hot(flags: list[Column]) -> dict[str, str] | None:
    ones = [
        (origin, one.name)
        for one in flags
        for origin, cell in one.cells.items()
        if _FLAGS[spelling(cell)] == "positive"
    ]
    listed = {origin for one in flags for origin in one.cells}
    sure = not any(_FLAGS[value] == "uncertain" for one in flags for value in one.values)
    return dict(ones) if sure and len(ones) == len(dict(ones)) == len(listed) else None


def _which_finding(table: str, findings: list[str], asked: str | None) -> UserError:
    start = (
        f"{table} has no finding '{asked}'." if asked else f"In {table}, an image can have several findings, or none."
    )
    guess = f" Did you mean '{nearest(asked, findings)}'?" if asked and findings else ""
    return UserError(
        f"{start}{guess} Take one against the rest with {option('finding')}: {some(findings, 30)}."
        f" Or name a column of classes with {option('label_column')}."
    )


def _findings(cell: str, values: set[str]) -> list[str]:
    """`mass, effusion` is two findings if each also stands alone, while `carcinoma, in situ` is one class."""
    if re.search(r"[|;]|^\[.+\]$", cell):
        return [part.strip(" []'\"") for part in re.split(r"[|;]|(?<=['\"\d]),", cell) if part.strip()]
    for parts in (re.split(r", *", cell), cell.split()):
        if len(parts) > 1 and all(part.isdigit() or spelling(part) in values for part in parts):
            return parts
    return [cell]


def _by_column(column: Column, params: SourceParams) -> dict[str, str]:
    parts = {cell: _findings(cell, column.values) for cell in set(column.cells.values()) if cell}
    findings = {spelling(part): part for cell in sorted(parts) for part in parts[cell]}
    if not params.finding:
        if column.clash:
            raise UserError(f"{column.clash} Keep one row, or take one against the rest with {option('finding')}.")
        if any(len(own) > 1 for own in parts.values()):
            raise _which_finding(column.table, sorted(findings.values()), None)
        return column.cells
    if spelling(params.finding) not in findings:
        raise _which_finding(column.table, sorted(findings.values()), params.finding)
    if params.uncertain or (params.blank and all(column.cells.values())):
        raise UserError(f"{column} has no such cells, so set data.uncertain and data.blank to null.")
    name = findings[spelling(params.finding)]
    meanings = {cell: "positive" if spelling(name) in map(spelling, own) else "negative" for cell, own in parts.items()}
    return _against_the_rest(column, name, meanings | {"": "blank"}, params)


def _by_flag(column: Column, params: SourceParams, remarks: Remarks) -> dict[str, str]:
    if column.clash or not column.values <= _FLAGS.keys():
        raise UserError(f"{column} must hold one of 1, 0 and -1 an image. For classes, use {option('label_column')}.")
    meanings = {cell: _FLAGS[spelling(cell)] for cell in set(column.cells.values())}
    if not {"negative", "uncertain"} & set(meanings.values()) and not params.blank:  # a column of ticks
        meanings[""] = "negative"
    remarks.notes.append(f"Took the classes from {column}: this finding against the rest.")
    return _against_the_rest(column, column.name, meanings, params)


def _against_the_rest(column: Column, name: str, meanings: dict[str, str], params: SourceParams) -> dict[str, str]:
    sizes = Counter(map(meanings.get, column.cells.values()))
    chosen = {"uncertain": params.uncertain, "blank": params.blank}
    if unsaid := [kind for kind in chosen if sizes[kind] and not chosen[kind]]:
        asked = "; and ".join(f"{count(sizes[kind], f'{kind} cell')}: set {option(kind)}" for kind in unsaid)
        raise UserError(f"{column} has {asked}. Each can be positive, negative or exclude.")
    classes = {"positive": name, "negative": f"no {name}"}
    labels = {
        origin: classes.get(chosen.get(meanings[cell]) or meanings[cell]) for origin, cell in column.cells.items()
    }
    return {origin: label for origin, label in labels.items() if label}
