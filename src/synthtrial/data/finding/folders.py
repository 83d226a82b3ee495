"""What folder names say: the class, the given split, and which files are masks."""

import re
from collections import defaultdict
from pathlib import Path

from synthtrial.core.errors import UserError
from synthtrial.data.finding.entries import Entry, Remarks, count, some, spelling
from synthtrial.data.finding.walk import shared_start, stem

_SPLIT = re.compile(
    r"(?<![a-z])(?:(?P<train>train(?:ing)?|trn)|(?P<val>val(?:id(?:ation|ate)?)?|dev|tuning)"
    r"|(?P<test>test(?:ing)?|tst|hold[ _-]?out|held[ _-]?out))(?:set|data|images)?(?![a-z])"
)
_FILLER = re.compile(r"(?:[\W_]|images?|imgs?|data|sets?|split|files|pics|photos)*")
_MASK_FOLDER = re.compile(r"(?:.*[ _-])?(?:masks?|segmentations?|ground[ _-]?truths?|gt)", re.IGNORECASE)
_MASK_NAME = re.compile(r"[ _-](?:mask|seg|segmentation|gt)(?:[ _-]?\d)?$", re.IGNORECASE)


def split_in(text: str) -> tuple[str, str]:
    """train, val, test or "" for a name, and what else it says: `Chest_Training` gives ("train", "chest_")."""
    folded = spelling(text)
    if len(found := list(_SPLIT.finditer(folded))) != 1:
        return "", folded
    rest = _SPLIT.sub("", folded)
    return str(found[0].lastgroup), "" if _FILLER.fullmatch(rest.strip("0123456789")) else rest


def pair_masks(images: dict[str, Path], remarks: Remarks) -> list[Entry]:
    """An entry an image. Files named like `masks/a.png` or `a_mask.png` go with the image `a`."""

    def is_mask(origin: str) -> bool:
        *folders, name = origin.split("/")
        return bool(_MASK_NAME.search(stem(name))) or any(map(_MASK_FOLDER.fullmatch, folders))

    def keys(origin: str) -> list[tuple[str, ...]]:
        *folders, name = origin.lower().split("/")
        plain = [folder for folder in folders if not (_MASK_FOLDER.fullmatch(folder) or _FILLER.fullmatch(folder))]
        return [("path", *plain, bare := _MASK_NAME.sub("", stem(name))), ("name", bare)]

    entries = {origin: Entry(origin, path) for origin, path in images.items()}
    if not (masks := list(filter(is_mask, images))):
        return list(entries.values())
    owners = defaultdict(list)
    for origin in images.keys() - masks:
        for key in keys(origin):
            owners[key].append(origin)
    strays = []
    for mask in masks:
        if owner := next((owners[key][0] for key in keys(mask) if len(owners[key]) == 1), None):
            entries[owner].masks += (images[mask],)
        else:
            strays.append(mask)
    if len(strays) == len(masks):  # a class that happens to have such a name
        return list(entries.values())
    if strays:
        remarks.problems.append(f"Left out {count(len(strays), 'mask')} without an image of that name: {some(strays)}.")
    return [entry for origin, entry in entries.items() if not is_mask(origin)]


def read_splits(entries: list[Entry]) -> dict[str, list[str]]:
    """Set each entry's given split. Returns, for each folder with images, the names on its path that may be a class."""
    folders = {entry.origin.rpartition("/")[0] for entry in entries}
    paths = {folder: folder.split("/") if folder else [] for folder in folders}
    shared = shared_start(paths.values())
    said = {name: split_in(name) for parts in paths.values() for name in parts[shared:]}
    said = {name: found for name, found in said.items() if found[0]}
    # `seg_train` is a split beside `seg_test`; `stress_test` on its own is a class.
    splits = {
        name: split
        for name, (split, rest) in said.items()
        if not rest or any(rest == other and split != another for another, other in said.values())
    }
    given, names = {}, {}
    for folder, parts in paths.items():
        own = parts[shared:] if len(paths) > 1 else [name for name in parts[-1:] if split_in(name)[1]]
        own = [name for name in own if not _FILLER.fullmatch(name.lower()) or name in "+-"]
        at = next((place for place, name in enumerate(own) if name in splits), None)
        given[folder] = "" if at is None else splits[own[at]]
        names[folder] = own if at is None else [name for name in own[at:] if name not in splits] or own[:at]
    for entry in entries:
        entry.given = entry.given or given[entry.origin.rpartition("/")[0]]
    return names


def label_by_folder(entries: list[Entry], names: dict[str, list[str]]) -> None:
    """The class is the outermost folder, unless the folders inside it could as well be the classes."""
    parents = defaultdict(set)
    for path in names.values():
        if len(path) > 1:
            parents[path[1]].add(path[0])
    outer = {path[0] for path in names.values() if path}
    if any(len(above) > 1 for above in parents.values()) and len(parents) <= max(len(outer), 4):
        raise UserError(
            f"The classes could be the outer folders ({some(sorted(outer))}) or the inner ones"
            f" ({some(sorted(parents))}). Say which with data.label_pattern (--label-pattern for `synthtrial check`),"
            f" such as '(?:^|/)({'|'.join(map(re.escape, sorted(parents)))})/', or give a table."
        )
    for entry in entries:
        entry.label = next(iter(names[entry.origin.rpartition("/")[0]]), "")
