"""Labels from file names, and one spelling for each class."""

import re
from collections import Counter, defaultdict

from synthtrial.core.errors import UserError
from synthtrial.data.finding.entries import Entry, Remarks, some, spelling, tidy
from synthtrial.data.finding.walk import stem
from synthtrial.data.finding.words import why_no_classes


def search(pattern: str, origin: str) -> re.Match[str] | None:
    """A pattern is tried on the file's name, so that `^` works as people expect, and then on its path."""
    return ("/" not in pattern.replace("[^/", "[^") and re.search(pattern, origin.rpartition("/")[2])) or re.search(
        pattern, origin
    )


def label_by_pattern(entries: list[Entry], pattern: str | dict[str, str]) -> None:
    for entry in entries:
        if isinstance(pattern, str):
            found = search(pattern, entry.origin)
            entry.label = next(filter(None, found.groups()), found[0]) if found else ""
            continue
        labels = [label for label, one in pattern.items() if search(one, entry.origin)]
        if len(labels) > 1:
            raise UserError(f"data.label_pattern gives {entry.origin} the classes {some(labels)}. Only one may match.")
        entry.label = labels[0] if labels else ""


def unify(values: list[str], remarks: Remarks) -> list[str]:
    """Each value in the commonest of its spellings, so that `Normal` and `normal ` are one class or site."""
    spellings = defaultdict(list)
    for value, _ in sorted(Counter(values).items(), key=lambda item: (-item[1], item[0])):
        spellings[spelling(value)].append(value)
    chosen = {value: tidy(same[0]) for same in spellings.values() for value in same}
    remarks.notes += [f"Read '{tidy(value)}' as '{name}'." for value, name in chosen.items() if tidy(value) != name]
    return [chosen[value] for value in values]


def suggest_pattern(entries: list[Entry]) -> str | None:
    """A pattern for names such as `benign_001.png`, where a few words share out the images among them."""
    words = [set(re.findall(r"[^\W\d_]+", stem(entry.origin.rpartition("/")[2]))) for entry in entries]
    shared = set.intersection(*words)
    telling = Counter(word for name in words for word in name - shared)
    if all(len(name - shared) == 1 for name in words) and min(telling.values()) > 1 and not why_no_classes(telling):
        return f"({'|'.join(sorted(telling, key=lambda word: (-len(word), word)))})"
    return None


class Unlabelled(UserError):
    """Images without classes. `pattern` would take them from the file names, if the user agrees."""

    def __init__(self, message: str, entries: list[Entry]) -> None:
        self.pattern = suggest_pattern(entries)
        super().__init__(message + (f" The file names suggest the pattern '{self.pattern}'." if self.pattern else ""))


def require_classes(entries: list[Entry]) -> None:
    if len(classes := {entry.label for entry in entries}) < 2:
        raise Unlabelled(
            f"The images are all of one class ({some(classes)}), and a study needs two or more. Give the folder above"
            " the class folders, a table (data.labels, or --labels for `synthtrial check`), or the label's place in"
            " the file name (data.label_pattern, --label-pattern).",
            entries,
        )


def require_labels(entries: list[Entry], what: str) -> None:
    if missing := [entry.origin for entry in entries if not entry.label]:
        raise Unlabelled(
            f"{len(missing):,} of {len(entries):,} images in {what} have no class: {some(missing, 10)}. Put each image"
            " in a folder named after its class, give it a label in a table (data.labels, or --labels for"
            " `synthtrial check`) or in its name (data.label_pattern, --label-pattern), or list it in data.exclude.",
            entries,
        )
