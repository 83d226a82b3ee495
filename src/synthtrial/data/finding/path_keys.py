"""The parts of paths that could name patients."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from synthtrial.data.finding.entries import Entry, option
from synthtrial.data.finding.folders import Folders, levels
from synthtrial.data.finding.walk import stem
from synthtrial.data.finding.words import DATE, MANY, are_dates, are_identifiers, are_views, has_digit, plain, tokens

_WORD = r"(?i)(?<![a-z0-9])(?:patient|subject|participant|person|case|subj?|pat|pid|pt|p)[ _-]?(?:id[ _-]?)?\d+[a-z\d]*"
_NO_PERSON = re.compile(
    r"(?:.* )?(?:part|batch|fold|chunk|images?|set|disk|visit|week|day|scanner|site|view) \d+|\d+ x"
)


class Trust(IntEnum):
    DOUBTFUL = 0
    """It could be the patient, so the user is asked unless another key is."""
    LIKELY = 1
    """Its contents look like patients, lesions or studies."""
    NAMED = 2
    """It is called a patient."""


@dataclass(frozen=True)
class Key:
    what: str
    values: dict[str, str]
    """By origin."""
    trust: Trust
    choice: str = ""
    """The option that makes it the patient."""
    restarts: bool = False
    """Whether it may be a numbering that starts again for each patient."""
    in_header: bool = False


def follows_class(values: dict[str, str], labels: dict[str, str]) -> bool:
    """Whether images that share a value share their class far more often than chance has it."""
    last: dict[str, str] = {}
    same = []
    for origin, value in values.items():
        if value in last:
            same.append(last[value] == labels[origin])
        last[value] = labels[origin]
    chance = sum((size / len(labels)) ** 2 for size in Counter(labels.values()).values())
    return bool(same) and chance < 1 and sum(same) / len(same) >= chance + 0.7 * (1 - chance)


def path_keys(entries: list[Entry], folders: Folders) -> Iterator[Key]:
    """The likeliest first."""
    labels = {entry.origin: entry.label for entry in entries}
    classes = len(set(labels.values()))
    by_folder = _by_folder(folders, labels)
    named = {origin: match[0] for origin in labels if (match := re.search(_WORD, origin))}
    patients = len(set(map(plain, named.values())))
    # Each patient's folder may hold a case1 and a case2.
    most = max((len(set(key.values.values())) for key in by_folder if key.trust), default=0)
    if patients > max(classes, 3, most / 2) and patients < len(named):
        yield Key(f"names such as {next(iter(named.values()))}", named, Trust.NAMED)
    elif patients > MANY and not most and len(named) == len(labels):
        yield Key(f"names such as {next(iter(named.values()))}", named, Trust.LIKELY)
    yield from by_folder
    yield from _by_name(entries, folders, labels)


def _choice(pattern: str) -> str:
    return f"{option('patient_pattern')} to '{pattern}'"


def _by_folder(folders: Folders, labels: dict[str, str]) -> list[Key]:
    """The outermost folders that look like patients, and any above them that could be."""
    found, kinds = list[Key](), list[Key]()
    for level in levels(folders):
        names = set(level.values())
        if len(names) <= max(len(set(labels.values())), 3) or len(names) == len(level) or are_views(names):
            continue
        if are_dates(names) or all(_NO_PERSON.fullmatch(plain(name)) for name in names):
            continue
        with_digits = list(filter(has_digit, names))
        numbered = len(with_digits) > len(names) / 2 and are_identifiers(with_digits)
        origin, name = next(iter(level.items()))
        choice = _choice(f"^{'[^/]+/' * origin.split('/').index(name)}([^/]+)/")
        if len(names) >= MANY and (numbered or (len(names) > MANY and len(level) <= 20 * len(names))):
            return [*found, Key(f"folders such as {name}", level, Trust.LIKELY, choice)]
        # A few words above the patients' folders are kinds of disease or of scan.
        few_words = not numbered and len(names) <= 30
        (kinds if few_words else found).append(Key(f"folders such as {name}", level, Trust.DOUBTFUL, choice))
    return found + kinds


def _by_name(entries: list[Entry], folders: Folders, labels: dict[str, str]) -> Iterator[Key]:
    """A file name up to its first telling number, else a later part of it."""
    names = {origin: stem(origin.rpartition("/")[2]) for origin in labels}
    dated = are_dates(names.values())
    said = {word for entry in entries for word in (entry.label, entry.given)}
    silent = {word for text in said for word in tokens(text) if not has_digit(word)}
    words = {
        origin: [word for word in tokens(DATE.sub(" ", name) if dated else name) if word not in silent]
        for origin, name in names.items()
    }
    numbers = {origin: [at for at, word in enumerate(own) if has_digit(word)] for origin, own in words.items()}
    sizes = Counter((nth, words[origin][at]) for origin, places in numbers.items() for nth, at in enumerate(places))
    # A number that a quarter of the names have in one place, such as a year, tells no patient from another.
    telling = {
        origin: [at for nth, at in enumerate(places) if sizes[nth, words[origin][at]] <= max(len(names) / 4, 2)]
        for origin, places in numbers.items()
    }
    views = {name for level in levels(folders) if are_views(set(level.values())) for name in level.values()}
    whole = {origin: (*words[origin], *views.intersection(folders[origin])) for origin in names}
    restarts = len(set(whole.values())) < 0.9 * len(whole)
    for nth in range(3):
        values = {
            origin: " ".join(words[origin][places[nth] if nth else 0 : places[nth] + 1])
            for origin, places in telling.items()
            if len(places) > nth
        }
        # Plain numbering starts again in each folder, so a key must stand in different names.
        members = defaultdict(set)
        for origin, value in values.items():
            members[value].add(whole[origin])
        if not (repeated := [value for value, own in members.items() if len(own) > 1]) or len(members) < 4:
            continue
        long = all(len(value) > 5 for value in members)
        if nth and not (
            len(members) >= MANY and len(repeated) > len(members) / 4 and (long or follows_class(values, labels))
        ):
            continue
        origin = next(origin for origin, value in values.items() if value == repeated[0])
        at = numbers[origin].index(telling[origin][nth])
        pattern = rf"^(?:\D*\d+){{{at}}}[\W_]*(\D*\d+)" if at else r"^(\D*\d+)"
        what = f"'{repeated[0]}' in names such as {names[origin]}"
        yield Key(what, values, Trust.LIKELY if len(members) >= MANY else Trust.DOUBTFUL, _choice(pattern), restarts)
        return
