"""Patient keys from paths: by the user's pattern, or by one that the paths suggest."""

import re

from synthtrial.data.finding.entries import Entry
from synthtrial.data.finding.labels import search

_WORD = r"(?i)(?<![a-z])(?:patient|subject|participant|person|case|slide|subj?|pat|pid|pt|p)[ _-]?\d+"
_SIDE = r"(?i)^([^/]*?\d[^/]*?)[ _-]?(?<![a-z])(?:left|right|l|r|od|os|cc|mlo|ap|pa|frontal|lateral)(?![a-z])"
_FOLDER = r"([^/]+)/[^/]+$"
_PREFIX = r"^([A-Za-z_-]*\d+)[ _-]"
_FEWEST_PATIENTS = 10


def keys(entries: list[Entry], pattern: str) -> list[str]:
    """The key is the first bracketed part that holds a wildcard, else the whole match, and "" without a match.

    So `(P\\d+)_.*` and `person\\d+_(bacteria|virus)` both mean what their writer meant.
    """
    if "(?P<patient>" not in pattern:
        pattern = re.sub(r"(?<![\\\[])\((?!\?)(?=[^()]*(?:\\[dwS]|[\[.+*{]))", "(?P<patient>", pattern, count=1)
    found = (search(pattern, entry.origin) for entry in entries)
    return [(match.groupdict().get("patient") or match[0]) if match else "" for match in found]


def suggest(entries: list[Entry], *, in_subfolders: bool) -> tuple[str | None, bool]:
    """A pattern under which images share patients, and whether the evidence is enough to use it unasked.

    Joining images that are unrelated costs little; parting one patient's images spoils the study.
    """
    doubtful = None
    for pattern in (_WORD, *[_FOLDER] * in_subfolders, _SIDE, _PREFIX):
        found = [(key, entry) for key, entry in zip(keys(entries, pattern), entries, strict=True) if key]
        # Plain numbering often starts again in each folder, so a bare prefix must repeat within one.
        places = {(key, entry.label, entry.given) if pattern == _PREFIX else key for key, entry in found}
        if len(found) < len(entries) / 2 or len(places) == len(found):
            continue
        patients = len({key for key, _ in found})
        if patients <= len({entry.label for entry in entries}):  # the pattern has found the classes
            continue
        if patients >= (4 if pattern in (_WORD, _SIDE) else _FEWEST_PATIENTS):
            return pattern, True
        doubtful = doubtful or pattern
    return doubtful, False
