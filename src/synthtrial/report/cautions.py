"""What a reader must know before relying on the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from synthtrial.report import opening, words
from synthtrial.report.study import Generator, Study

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


def _shortfall(study: Study, generator: Generator) -> Iterator[str]:
    if not generator.summary["for_arms"]:
        yield f"{generator.name} learned from validation images, so only selectors use its images and no arm does."
    counts = generator.acceptance.groupby(["label", "run"])[["accepted", "wanted"]].sum()
    if not counts["accepted"].any():
        yield (
            f"No image from {generator.name} was accepted. Whatever bears its name learned from real images alone, "
            "so those comparisons say nothing about synthetic images."
        )
        return
    for label, name in enumerate(study.design.classes):
        if label not in counts.index:
            continue
        own = counts.loc[label]
        if len(short := own[own["accepted"] < FEW * own["wanted"]]):
            yield (
                f"{generator.name} gave {'few' if short['accepted'].any() else 'no'} usable images of “{name}” in "
                f"{len(short)} of {words.count(study.runs, 'run')}: {short['accepted'].sum():,} accepted of the "
                f"{short['wanted'].sum():,} wanted there."
            )


def _faults(study: Study, generator: Generator) -> Iterator[str]:
    if copies := generator.nearest["copy"].sum():
        usual = words.percent(generator.measures["copy_rate_unseen"].astype(float).mean())
        yield (
            f"{generator.name}: {copies:,} of {len(generator.nearest):,} accepted images "
            f"({copies / len(generator.nearest):.1%}) look like copies of real ones, against {usual} of other real "
            "images. Treat them as patient images."
        )
    collapsed = generator.quality.loc[generator.quality["collapse"].fillna(False), "label"].value_counts().sort_index()
    if len(collapsed):
        where = (
            f"“{study.design.classes[k]}” ({runs} of {words.count(study.runs, 'run')})" for k, runs in collapsed.items()
        )
        yield f"{generator.name} shows mode collapse (under half the variety of real images) in {words.listed(where)}."


def _of_the_test(study: Study) -> Iterator[str]:
    if study.experiments > 1:
        yield opening.looks(study)
    if untested := study.test.verdict["untested_classes"]:
        yield f"No test image is of {words.listed(f'“{name}”' for name in untested)}, so no score covers that."


def _of_the_data(study: Study) -> Iterator[str]:
    yield from study.audit["problems"]
    if empty := study.crop.get("empty"):
        yield f"The segmenter found nothing in {words.count(len(empty), 'image')}, kept whole and not cropped."
