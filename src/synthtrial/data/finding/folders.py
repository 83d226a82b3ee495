"""What folders say: the given split, and the class."""

import re
from collections import Counter, defaultdict

from synthtrial.core.errors import UserError
from synthtrial.data.finding.entries import Entry, option, some, spelling
from synthtrial.data.finding.walk import shared_start
from synthtrial.data.finding.words import FILLER, split_in, why_no_classes

Folders = dict[str, list[str]]
"""For each image's origin, the folders on its path that tell images apart and are no split, outermost first."""


def read_folders(entries: list[Entry]) -> tuple[Folders, dict[str, str]]:
    """The telling folders, and each origin's split."""
    paths = {folder: folder.split("/") if folder else [] for folder in {_folder(entry) for entry in entries}}
    shared = shared_start(paths.values())
    said = {name: split_in(name) for parts in paths.values() for name in parts[shared:]}
    said = {name: found for name, found in said.items() if found[0]}
    # `seg_train` is a split beside `seg_test`; `stress_test` on its own is a class.
    beside = Counter(rest for _, rest in set(said.values()))
    splits = {name: split for name, (split, rest) in said.items() if not rest or beside[rest] > 1}
    given, names = {}, {}
    for folder, parts in paths.items():
        own = parts[shared:] if len(paths) > 1 else [name for name in parts[-1:] if split_in(name)[1]]
        own = [name for name in own if not FILLER.fullmatch(name.lower())]
        at = next((place for place, name in enumerate(own) if name in splits), None)
        given[folder] = "" if at is None else splits[own[at]]
        names[folder] = own if at is None else [name for name in own[at:] if name not in splits] + own[:at]
    return {e.origin: names[_folder(e)] for e in entries}, {e.origin: given[_folder(e)] for e in entries}


def _folder(entry: Entry) -> str:
    return entry.origin.rpartition("/")[0]


def levels(folders: Folders) -> list[dict[str, str]]:
    """For each depth, the folder's name by origin."""
    depths: dict[int, dict[str, str]] = defaultdict(dict)
    for origin, names in folders.items():
        for depth, name in enumerate(names):
            depths[depth][origin] = name
    return list(depths.values())


def pattern_for(names: list[str]) -> str:
    return f"'(?:^|/)({'|'.join(map(re.escape, sorted(names)[:12]))})/'"


def classes_by_folder(folders: Folders, *, strict: bool) -> tuple[dict[str, str], str]:
    """Each origin's class, from the one depth that can hold the classes; or, without one, why not.

    Only a `strict` reading asks where two depths can.
    """
    able, reasons = [], []
    for depth, level in enumerate(levels(folders)):
        sizes = Counter(map(spelling, level.values()))
        if depth and len(level) < len(folders) / 2:
            continue
        if not (why := why_no_classes(sizes)):
            able.append(level)
        elif len(sizes) > 1:
            names = sorted(set(level.values()))
            reasons.append(
                f" The folders {some(names)} were not taken for classes ({why}); if they are, set"
                f" {option('label_pattern')} to {pattern_for(names)}."
            )
    if not able:
        alike = {} if reasons else {origin: names[0] for origin, names in folders.items() if names}
        return alike, "".join(reasons[:2])
    outer = able[0]
    for inner in able[1:] if strict else []:
        pairs = {(spelling(outer[origin]), spelling(name)) for origin, name in inner.items()}
        if len(pairs) > len({name for name, _ in pairs}):
            one, other = sorted(set(outer.values())), sorted(set(inner.values()))
            raise UserError(
                f"The classes could be the outer folders ({some(one)}) or the inner ones ({some(other)}). Set"
                f" {option('label_pattern')} to {pattern_for(one)} or to {pattern_for(other)}, or give a table."
            )
    return outer, ""
