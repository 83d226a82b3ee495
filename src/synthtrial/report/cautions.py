"""What a reader must know before relying on the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from synthtrial.report import opening
from synthtrial.report.study import Generated, Study
from synthtrial.wording import words

FEW = 0.5
"""A class has few synthetic images when under this share of those wanted were accepted."""


@dataclass(frozen=True)
class Caution:
    text: str
    section: str
    """The key of the section that says more."""


def cautions(study: Study) -> list[Caution]:
    made = [text for each in study.generators for text in (*_shortfall(study, each), *_faults(study, each))]
    found = {"synthetic": made, "comparisons": _of_the_test(study), "data": _of_the_data(study)}
    return [Caution(text, section) for section, texts in found.items() for text in texts]


def _shortfall(study: Study, generator: Generated) -> Iterator[str]:
    if generator.summary.made_elsewhere:
        yield (
            f"The images from {generator.name} were made outside this study. The verdict holds only if whatever made "
            "them never saw a test patient."
        )
    if generator.summary.learned_elsewhere:
        yield f"{generator.name} learned outside this study. The verdict holds only if it never saw a test patient."
    if not generator.summary.for_arms:
        yield f"{generator.name} learned from validation images, so only selectors use its images and no arm does."
    counts = generator.acceptance.groupby(["label", "run"], as_index=False)[["accepted", "wanted"]].sum()
    if not counts["accepted"].any():
        yield (
            f"No image from {generator.name} was accepted. Its arms learned from real images alone, so their "
            "comparisons say nothing about synthetic images."
        )
        return
    for _, short in counts[counts["accepted"] < FEW * counts["wanted"]].groupby("label"):
        yield (
            f"{generator.name} gave {'few' if short['accepted'].any() else 'no'} usable images of "
            f"{_classes(study, short['label'])} in {_runs(study, short['run'])}: {short['accepted'].sum():,} accepted "
            f"of the {short['wanted'].sum():,} wanted there."
        )


def _faults(study: Study, generator: Generated) -> Iterator[str]:
    if copies := generator.nearest["copy"].sum():
        usual = words.percent(generator.measures["copy_rate_unseen"].astype(float).mean())
        yield (
            f"{generator.name}: {copies:,} of {len(generator.nearest):,} accepted images "
            f"({copies / len(generator.nearest):.1%}) look like copies of real ones, against {usual} of other real "
            "images. Treat them as patient images."
        )
    collapsed = generator.quality[generator.quality["collapse"].fillna(False)]
    if len(collapsed):
        yield (
            f"{generator.name} shows mode collapse (under half the variety of real images) for "
            f"{_classes(study, collapsed['label'])}, in {_runs(study, collapsed['run'])}."
        )


def _of_the_test(study: Study) -> Iterator[str]:
    if study.experiments > 1:
        yield opening.looks(study)
    if study.params.split.shared:
        yield "The runs share one pool, so the intervals do not allow for how another training of it would differ."
    if study.validation["score"].isna().any():
        yield "The seed set took every validation image, so nothing was left to choose systems on. Set split.reserve."
    if untested := study.test.summary.untested_classes:
        yield f"No test image is of {words.listed(f'“{name}”' for name in untested)}, so no score covers that."


def _of_the_data(study: Study) -> Iterator[str]:
    yield from study.audit["problems"]
    if not study.audit["patients"]:
        yield (
            "No patient key was found, so each image counts as a patient. If some patients gave several images, the "
            "scores are too high and the intervals too narrow."
        )
    if study.params.crop.segmenter.weights:
        yield "The segmenter was trained outside this study. The verdict holds only if it never saw a test patient."
    if empty := study.crop.empty:
        yield f"The segmenter found nothing in {words.count(len(empty), 'image')}, kept whole and not cropped."


def _classes(study: Study, labels: pd.Series) -> str:
    names = [f"“{study.design.classes[label]}”" for label in sorted(set(labels))]
    return "every class" if len(names) == len(study.design.classes) else words.listed(names)


def _runs(study: Study, runs: pd.Series) -> str:
    return "every run" if runs.nunique() == study.runs else f"{runs.nunique()} of {study.runs} runs"
