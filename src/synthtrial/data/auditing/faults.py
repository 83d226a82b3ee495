"""The audit's findings, each with its rank and its next step."""

from collections.abc import Iterator

import pandas as pd

from synthtrial.core.columns import GROUP, LABEL
from synthtrial.data.finding.entries import count, some
from synthtrial.outputs.fetch import FAMILY, GIVEN, LEAKED, ORIGIN, Fault

_CUES = {"size": "The image size", "borders": "The border", "corners": "The corners", "site": "The site"}


def in_full(fault: Fault) -> str:
    """With its first files, for the terminal."""
    return f"{fault.text} {fault.step}" + f" See {some(fault.files)}." * bool(fault.files)


def skipped(files: list[str]) -> Iterator[Fault]:
    if files:
        yield Fault("note", f"Skipped {count(len(files), 'unreadable file')}.", "Mend them to use them.", files)


def shortcuts(scores: dict[str, float]) -> Iterator[Fault]:
    for cue, score in scores.items():
        yield Fault(
            "weakens",
            f"{_CUES[cue]} alone can predict the class ({score:.1%} balanced accuracy), so a classifier may learn that"
            " shortcut and not the finding.",
            "Check how the classes were collected, and "
            + ("test on a held-out site (split.hold_out)." if cue == "site" else "consider a crop."),
        )


def of_the_split(table: pd.DataFrame) -> Iterator[Fault]:
    if len(leaked := table[table[LEAKED]]):
        yield Fault(
            "note",
            f"{count(leaked[GROUP].nunique(), 'group')} (a patient, or copies) on both sides of the given split."
            f" Taken out of training, so that nothing leaks: {count(len(leaked), 'image')}.",
            "Allow for that beside scores that were published on this split.",
            leaked[ORIGIN].tolist(),
        )
    external, test = (table[table[GIVEN] == split] for split in ("external", "test"))
    if len(shared := external[external[GROUP].isin(test[GROUP])]):
        text = "The external set shares patients or copies with the test set."
        yield Fault("weakens", text, "List them in data.exclude.", shared[ORIGIN].tolist())
    learnt = table[~table[GIVEN].isin(["test", "external"]) & ~table[LEAKED]]
    sizes = {label: rows[GROUP].value_counts() for label, rows in learnt.groupby(LABEL)}
    advice = "Check the patient key, or add patients."
    if max((own.sum() if len(test) else len(own) for own in sizes.values()), default=0) < (3 if len(test) else 4):
        text = "No class has enough patients for training, validation and test, so `split` will stop."
        yield Fault("weakens", text, advice)
    for label in sorted(set(table[LABEL])):
        own = sizes.get(label, pd.Series([0]))
        # Without a given test set, the largest group is tested in some run, and two images must be left to train on.
        if own.sum() - own.max() * (not len(test)) < 2:
            yield Fault(
                "weakens",
                f"The class '{label}' has {count(own.sum(), 'image')} to learn from, of too few patients, so `split`"
                " will stop.",
                f"{advice} Or mend its spelling, or leave it out with data.subset.",
            )
        if len(test) and label not in set(test[LABEL]):
            text = f"The given test set has no image of the class '{label}'."
            yield Fault("weakens", text, "Add some, or set data.given_split to ignore.")


def of_copies(copied: pd.DataFrame, duplicates: int) -> Iterator[Fault]:
    """`copied` has the images that have a copy."""
    if duplicates:
        yield Fault(
            "note",
            f"{count(duplicates, 'duplicate')} (exact or near), grouped with the original.",
            "They cannot leak, so nothing needs doing.",
            [" = ".join(rows[ORIGIN]) for _, rows in copied.groupby(FAMILY)],
        )
    mixed = copied[copied.groupby(FAMILY)[LABEL].transform("nunique") > 1]
    if families := [" = ".join(rows[ORIGIN] + " (" + rows[LABEL] + ")") for _, rows in mixed.groupby(FAMILY)]:
        yield Fault(
            "weakens",
            f"{count(len(families), 'picture')} with copies under different labels.",
            "Mend the labels, or list the wrong copies in data.exclude.",
            families,
        )
