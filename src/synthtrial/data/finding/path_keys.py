"""The parts of paths that could name patients."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from synthtrial.data.finding.entries import Entry, option, spelling
from synthtrial.data.finding.folders import Folders, levels
from synthtrial.data.finding.walk import stem
from synthtrial.data.finding.words import (
    DATE,
    MANY,
    VERY_MANY,
    are_dates,
    are_identifiers,
    are_views,
    has_digit,
    plain,
    tokens,
)

_WORD = r"(?i)(?<![a-z0-9])(?:patient|subject|participant|person|case|subj?|pat|pid|pt|p)[ _-]?(?:id[ _-]?)?\d+[a-z\d]*"
_NO_PERSON = re.compile(
    r"(?:.* )?(?:part|batch|fold|chunk|images?|set|disk|visit|week|day|scanner|site|view) \d+|\d+ x"
)
_COUNTER = re.compile(r"(?i)(?<![a-z])(slice|tile|patch|frame|view|row|col|aug|[xyz](?=\d+[ _-]+[xyz]\d))[ _-]?(\d+)")
_ENDING = re.compile(r"^([a-z]*\d+)[a-z]{1,5}$")
"""A side or a letter after a number, as in 12L."""
_TIME = re.compile(r"\d\d?([.:-])\d\d\1\d\d")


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
    sizes, pairs = Counter(values.values()), Counter((value, labels[origin]) for origin, value in values.items())
    # For each image with company, the share of that company that has its class.
    same = sum(size * (size - 1) / (sizes[value] - 1) for (value, _), size in pairs.items() if size > 1)
    chance = sum((size / len(labels)) ** 2 for size in Counter(labels.values()).values())
    return chance < 1 and same > (chance + 0.7 * (1 - chance)) * sum(size for size in sizes.values() if size > 1)


def path_keys(entries: list[Entry], folders: Folders) -> Iterator[Key]:
    """The likeliest first."""
    labels = {entry.origin: entry.label for entry in entries}
    found = _by_folder(folders, labels)
    found += _by_name(entries, folders, labels, alone=not found)
    named = {origin: match[0] for origin in labels if (match := re.search(_WORD, origin))}
    enough = len(set(map(plain, named.values()))) > 3
    if enough and not any(key.trust and _starts_again(named, key.values) for key in found):
        yield Key(f"names such as {next(iter(named.values()))}", named, Trust.NAMED)
    yield from found


def _starts_again(inner: dict[str, str], outer: dict[str, str]) -> bool:
    """Whether a few values recur under many of another key's, as case1 and case2 do in each patient's folder."""
    pairs = {(value, outer[origin]) for origin, value in inner.items() if origin in outer}
    few, many = len({value for value, _ in pairs}), len({value for _, value in pairs})
    return few < many < len(pairs) / 1.5


def _choice(pattern: str) -> str:
    return f"{option('patient_pattern')} to '{pattern}'"


def _by_folder(folders: Folders, labels: dict[str, str]) -> list[Key]:
    """The outermost folders that look like patients, and any above them that could be."""
    found, kinds = list[Key](), list[Key]()
    for level in levels(folders):
        names = set(level.values())
        classes = {(spelling(name), spelling(labels[origin])) for origin, name in level.items()}
        are_classes = len(classes) == len(dict(classes)) == len({label for _, label in classes})
        if len(names) < 4 or are_classes or len(names) == len(level) or are_views(names):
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
        if few_words and len(names) < MANY and len(level) > 10 * len(names):
            continue
        (kinds if few_words else found).append(Key(f"folders such as {name}", level, Trust.DOUBTFUL, choice))
    return found + kinds


def _words(entries: list[Entry]) -> dict[str, list[str]]:
    """The parts of each file's name, without its class, split and date. `slice_3` is one part."""
    names = {entry.origin: stem(entry.origin.rpartition("/")[2]) for entry in entries}
    if are_dates(names.values()):
        names = {origin: _TIME.sub(" ", DATE.sub(" ", name)) for origin, name in names.items()}
    said = {word for entry in entries for word in (entry.label, entry.given)}
    silent = {word for text in said for word in tokens(text) if not has_digit(word)}
    parted = {origin: _COUNTER.sub(r"\1\2", name) for origin, name in names.items()}
    words = {origin: [word for word in tokens(name) if word not in silent] for origin, name in parted.items()}
    if all(words[entry.origin][-1:] == [entry.label] for entry in entries):  # a class's number
        return {origin: own[:-1] for origin, own in words.items()}
    return words


def _by_name(entries: list[Entry], folders: Folders, labels: dict[str, str], *, alone: bool) -> Iterator[Key]:
    """A file's name up to its first telling number, and each other part of it that behaves like a patient.

    `alone` says that no folder looks like one.
    """
    names = _words(entries)
    words = {origin: [_ENDING.sub(r"\1", word) for word in own] for origin, own in names.items()}
    sizes = Counter(pair for own in words.values() for pair in enumerate(own))
    choices = Counter(at for at, _ in sizes)
    starts: dict[str, str] = {}
    parts: dict[int, dict[str, str]] = defaultdict(dict)
    for origin, own in words.items():
        for at, word in enumerate(own):
            # One of a few words that many names have in one place, such as a year, tells no patient from another.
            common = sizes[at, word] > max(len(words) / 4, 2) and (choices[at] < MANY or not has_digit(word))
            if not (common or _COUNTER.match(word)):
                parts[at][origin] = word
                if has_digit(word):
                    starts.setdefault(origin, " ".join(own[: at + 1]))
    views = {name for level in levels(folders) if are_views(set(level.values())) for name in level.values()}
    whole = {origin: (*own, *views.intersection(folders[origin])) for origin, own in names.items()}
    restarts = len(set(whole.values())) < 0.9 * len(whole)
    found: list[tuple[bool, Key]] = []
    for values in (starts, *parts.values()):
        # Plain numbering starts again in each folder, so a key must stand in different names.
        members = defaultdict(set)
        for origin, value in values.items():
            members[value].add(whole[origin])
        if not (repeated := [value for value, own in members.items() if len(own) > 1]) or len(members) < 4:
            continue
        steady, numbered = follows_class(values, labels), all(map(has_digit, members))
        telling = steady or (numbered and min(map(len, members)) > 5)
        widespread = len(repeated) > len(members) / 4 and len(values) > len(words) / 2
        likely = values is starts or (len(members) >= MANY and telling and widespread)
        if likely or (alone and not found and widespread and len(members) > VERY_MANY):
            sure = likely and len(members) >= MANY and (numbered or len(values) <= 20 * len(members))
            origin = next(origin for origin, value in values.items() if value == repeated[0])
            name, last = origin.rpartition("/")[2], repeated[0].split()[-1]
            before = re.findall(r"[\W_]+", name[: max(0, name.casefold().find(last))])
            pattern = rf"^(?:[^\W_]*[\W_]+){{{len(before)}}}" if before else "^"
            pattern += r"([^\W_]*\d)" if has_digit(last) else r"([^\W_]+)"
            what = f"'{repeated[0]}' in names such as {name}"
            found.append((steady, Key(what, values, Trust(sure), _choice(pattern), restarts)))
    # Where two keys cross, the one that follows the class is the patient, and the other counts something.
    best = [key for steady, key in found if steady and key.trust]
    yield from best
    yield from (replace(key, restarts=restarts or bool(best)) for _, key in found if key not in best)
