"""What readers made of the synthetic images, if any have returned the page of `synthtrial readers`."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import pandas as pd

from synthtrial.outputs.verify import Estimate
from synthtrial.readers.collecting import Reading, pixels_of
from synthtrial.readers.scoring import Scores, score
from synthtrial.report.blocks import Block, Caution, Table, Text
from synthtrial.report.study import Study
from synthtrial.wording import words

_TITLES = {
    "accuracy": "Right about real or synthetic",
    "real_called_real": "Real images called real",
    "synthetic_called_real": "Synthetic images called real",
    "class_on_real": "Class right on real images",
    "class_on_synthetic": "Class right on synthetic images",
    "kappa_kind": "Agreement on real or synthetic (kappa)",
    "kappa_class": "Agreement on the class (kappa)",
}
_SHARES = [name for name in _TITLES if not name.startswith("kappa")]


def blocks(study: Study) -> Iterator[Block]:
    yield from (Text(f"{one.text} {one.step}") for one in _stale(study))
    for name, reading in _named(study).items():
        scores = score(reading)
        yield Text(_finding(reading, scores))
        yield _together(name, reading, scores)
        if len(reading.readers) > 1:
            yield _apart(f"{name}-each", reading)


def cautions(study: Study) -> Iterator[Caution]:
    yield from _stale(study)
    for reading in _current(study):
        if len(reading.readers) < 3:
            text = (
                f"Only {words.count(len(reading.readers), 'reader')} judged the images from {reading.key.generator}, "
                "which says little about other readers."
            )
            yield Caution("note", text, "Give the page to three or more.", "readers")


def methods(study: Study) -> Iterator[str]:
    readings = _current(study)
    for reading in readings:
        key, each = reading.key, len(reading.key.items) // 2
        softened = f", real ones after resampling through the generator's {key.drawn_at} pixels"
        yield (
            f"{words.count(len(reading.readers), 'reader')}, blind to origin and class, judged {each} real images and "
            f"{each} from {key.generator} as real or synthetic, and named their class. The images were drawn at "
            "random, matched by class and without flagged copies, and shown one at a time in random order at "
            f"{key.side} pixels{softened * (key.drawn_at < key.side)}."
        )
    if any(len(reading.readers) > 1 for reading in readings):
        yield "Agreement was Fleiss' kappa [@fleiss]. Intervals took readers and images as random [@hillis]."


def results(study: Study) -> Iterator[str]:
    for name, reading in _named(study).items():
        yield f"{_finding(reading, score(reading))} [#{name}] gives their scores."


def _named(study: Study) -> dict[str, Reading]:
    return {"readers" + f"-{number}" * (number > 1): one for number, one in enumerate(_current(study), 1)}


def _current(study: Study) -> list[Reading]:
    """The tests whose images the study still has."""
    made = {each.name: each.images for each in study.generators}
    return [
        one
        for one in study.readings
        if one.key.generator in made
        and one.key.pixels == pixels_of(one.key.items, study.crops, made[one.key.generator])
    ]


def _stale(study: Study) -> Iterator[Caution]:
    current = _current(study)
    for reading in (one for one in study.readings if one not in current):
        text = (
            f"The answers of {words.count(len(reading.readers), 'reader')} were left out, because the study no longer "
            f"has the images from {reading.key.generator} that they judged."
        )
        step = "Go back to the parameters of that time, or run “synthtrial readers” again."
        yield Caution("note", text, step, "readers")


def _finding(reading: Reading, scores: Scores) -> str:
    accuracy = scores.accuracy
    against = "above" if accuracy.ci_low > 0.5 else "below" if accuracy.ci_high < 0.5 else "not shown to differ from"
    agreement = f" Their kappa was {_said(scores.kappa_kind, 'kappa')}." if scores.kappa_kind else ""
    return (
        f"{words.count(len(reading.readers), 'reader')} told the images of {reading.key.generator} from real ones with "
        f"an accuracy of {_said(accuracy)}, which is {against} chance.{agreement} They named the class of "
        f"{_said(scores.class_on_synthetic)} of synthetic images, and of {_said(scores.class_on_real)} of real ones."
    )


def _together(name: str, reading: Reading, scores: Scores) -> Table:
    found = {key: each for key in _TITLES if (each := getattr(scores, key))}
    values = pd.DataFrame({"measure": key, **asdict(each)} for key, each in found.items())
    cells = [(_TITLES[key], _said(each, "accuracy" if key in _SHARES else "kappa")) for key, each in found.items()]
    over = {1: "images", 2: "readers and images (for kappa, over images)"}.get(
        len(reading.readers), "readers and images"
    )
    caption = (
        f"{len(reading.key.items) // 2} images of each kind, judged blind; guessing gives 50%. The 95% intervals are "
        f"over {over}. A synthetic image's class is the one that it was drawn for."
    )
    shown = pd.DataFrame(cells, columns=["Measure", "Estimate"])
    return Table(name, f"Readers on {reading.key.generator}", caption, shown, values)


def _apart(name: str, reading: Reading) -> Table:
    alone = {one.reader: score(replace(reading, readers=[one])) for one in reading.readers}
    values = pd.DataFrame(
        {"reader": reader, "measure": key, **asdict(getattr(scores, key))}
        for reader, scores in alone.items()
        for key in _SHARES
    )
    shown = pd.DataFrame(
        {"Reader": reader, **{_TITLES[key]: _said(getattr(scores, key)) for key in _SHARES}}
        for reader, scores in alone.items()
    )
    return Table(name, "Each reader", "With 95% intervals over images.", shown, values, folded=True)


def _said(estimate: Estimate, metric: str = "accuracy") -> str:
    return f"{words.score(estimate.value, metric)} ({words.span(estimate.ci_low, estimate.ci_high, metric)})"
