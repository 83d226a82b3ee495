"""What a name says about itself: a split, a side, a date, a number. Names are weighed with contents, never alone."""

import re
from collections.abc import Collection
from functools import lru_cache

from synthtrial.data.finding.entries import spelling

_SPLIT = re.compile(
    r"(?<![a-z])(?:(?P<train>train(?:ing|[ _-]?val)?|trn)|(?P<val>val(?:id(?:ation|ate)?)?|dev|tuning)"
    r"|(?P<test>test(?:ing)?|tst|hold[ _-]?out|held[ _-]?out))(?:set|data|images)?(?![a-z])"
)
FILLER = re.compile(r"(?:[\W_]*(?:images?|imgs?|data|sets?|split|files|pics|photos|dicoms?|png|jpe?g))+[\W_]*")
DATE = re.compile(r"(?<!\d)(?:(?:19|20)\d\d([-_.]?)[01]\d\1[0-3]\d|\d\d?([-_./])\d\d?\2(?:19|20)\d\d)(?!\d)")
_SIDE = re.compile(r"(?:left|right|links|rechts|[lr]|o[ds]|cc|mlo|ap|pa|frontal|lateral|lat|axial|coronal|sagittal)+")
_NUMBERED_CLASS = re.compile(r"|[cg]|.*(?:class|grade|stage|type|level|score|rads|label|category|gleason|kl|dr)")
_PLACE = re.compile(r"(?:site|hospital|cent(?:er|re)|clinic|scanner|part|batch|fold|patient|subject)\b.*")
MANY = 8
"""A key needs this many values before its contents alone make it a patient."""
VERY_MANY = 120
"""More values than ages have."""


def tokens(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", spelling(text))


@lru_cache(maxsize=2**16)
def plain(key: str) -> str:
    """The same for keys that differ in letter case, separators or leading zeros: `P-007` and `p7`."""
    return " ".join(run.lstrip("0") or "0" for run in re.findall(r"\d+|[^\W\d_]+", spelling(key)))


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def split_in(text: str) -> tuple[str, str]:
    """train, val, test or "" for a name, and what else it says: `Chest_Training` gives ("train", "chest_")."""
    folded = spelling(text)
    if len(found := list(_SPLIT.finditer(folded))) != 1:
        return "", folded
    rest = _SPLIT.sub("", folded)
    return str(found[0].lastgroup), "" if FILLER.fullmatch(rest.strip("0123456789") + "set") else rest


def _differing(values: Collection[str]) -> list[list[str]]:
    """Each value's words and numbers, without those that all have."""
    words = [plain(value).split() for value in values]
    shared = set(words[0]).intersection(*words) if words else set()
    return [[word for word in one if word not in shared] for one in words]


def are_views(values: Collection[str]) -> bool:
    """Sides or projections: `left`, `RCC`, `view1_frontal`."""
    said = ["".join(word for word in words if not word.isdigit()) for words in _differing(values)]
    return any(said) and all(_SIDE.fullmatch(words) for words in said)


def are_dates(values: Collection[str]) -> bool:
    return sum(bool(DATE.search(value)) for value in values) >= 0.9 * len(values)


def are_identifiers(values: Collection[str]) -> bool:
    """Values that are told apart by their numbers, as `K12` and `K13` are, and `01_TUMOR` and `02_STROMA` are not."""
    stems = {re.sub(r"[\d ]", "", plain(value)) for value in values}
    long = sum(len(re.findall(r"\d", value)) >= 4 for value in values)
    return all(map(has_digit, values)) and (len(stems) <= len(values) / 2 or long > len(values) / 2)


def why_no_classes(sizes: dict[str, int]) -> str:
    """What these names, with their numbers of images, are if they cannot be taken for classes unasked; else ""."""
    if len(sizes) < 2:
        return "all alike"
    if are_views(sizes):
        return "sides or views"
    if all(split_in(value)[0] for value in sizes) and len({split_in(value)[0] for value in sizes}) > 1:
        return "splits"
    if are_dates(sizes):
        return "dates"
    if len(sizes) > 50 or (len(sizes) > MANY and sum(sizes.values()) < 5 * len(sizes)):
        return "too many"
    if all(_PLACE.fullmatch(plain(value)) for value in sizes):
        return "parts, sites or patients"
    graded = all(re.fullmatch(r"\D*\d{1,2}\D*", value) for value in map(spelling, sizes)) and len(sizes) <= 10
    graded &= all(_NUMBERED_CLASS.fullmatch(re.sub(r"[\d ]", "", plain(value))) for value in sizes)
    return "numbered parts or patients" if are_identifiers(sizes) and not graded else ""
