"""What a reader must know before relying on the result, the worst first."""

from collections.abc import Iterator
from typing import get_args

import pandas as pd

from synthtrial.core.columns import LABEL, RUN
from synthtrial.outputs.fetch import Rank
from synthtrial.outputs.generate import WANTED
from synthtrial.outputs.select import SCORE
from synthtrial.outputs.verify import ACCEPTED, COLLAPSED
from synthtrial.report import opening
from synthtrial.report.blocks import Caution
from synthtrial.report.sections import readers, sharing
from synthtrial.report.study import Generated, Study
from synthtrial.wording import gap, words

FEW = 0.5
"""A class has few synthetic images when under this share of those wanted were accepted."""
UNEVEN = 0.2
"""Classes' shares of synthetic images may differ by this much before the generator's look can give a class away."""
RANKS: dict[Rank, str] = {"voids": "May void the result", "weakens": "Weakens the result", "note": "Note"}
_UNSEEN = "Make sure that it never saw a test patient."


def cautions(study: Study) -> list[Caution]:
    parts = (_origin, _shortfall, _uneven, _faults)
    made = [one for each in study.generators for part in parts for one in part(study, each)]
    found = [
        *_gaps(study),
        *_of_the_test(study),
        *_of_the_data(study),
        *made,
        *sharing.cautions(study),
        *readers.cautions(study),
    ]
    return sorted(found, key=lambda one: (not one.leads, get_args(Rank).index(one.rank)))


def _gaps(study: Study) -> Iterator[Caution]:
    validated, shifts = study.account.distinct("val", "reserve", runs=len(study.best)), study.audit.shifts
    for role, results, section in (("test", study.test, "classifiers"), ("external", study.external, "external")):
        if results and (text := gap.gap(study.validation, validated, results.tables["scores"], role, shifts)):
            yield Caution("voids", text, gap.TO_TRY, section, leads=True)


def _origin(study: Study, generator: Generated) -> Iterator[Caution]:
    name, summary = generator.name, generator.summary
    if summary.made_elsewhere or summary.learned_elsewhere:
        what = f"The images from {name} were made" if summary.made_elsewhere else f"The generator {name} learned"
        text = f"{what} outside this study, which cannot know from which patients."
        yield Caution("voids", text, _UNSEEN, "synthetic")
    if not summary.for_arms:
        text = f"The generator {name} learned from validation images, so only selectors use its images and no arm does."
        yield Caution("note", text, "To try them in training, set gen.seed_from to train.", "synthetic")


def _shortfall(study: Study, generator: Generated) -> Iterator[Caution]:
    counts = generator.acceptance.groupby([LABEL, RUN], as_index=False)[[ACCEPTED, WANTED]].sum()
    step = "Train the generator for longer, raise gen.draws, or lower verify.threshold."
    if not counts[ACCEPTED].any():
        text = f"No image from {generator.name} was accepted, so its comparisons say nothing about synthetic images."
        yield Caution("voids", text, step, "synthetic")
    elif len(short := counts[counts[ACCEPTED] < FEW * counts[WANTED]]):
        text = (
            f"The generator {generator.name} gave {'few' if short[ACCEPTED].any() else 'no'} usable images of "
            f"{_classes(study, short[LABEL])} in {_runs(study, short[RUN])}: {short[ACCEPTED].sum():,} accepted "
            f"of the {short[WANTED].sum():,} wanted there."
        )
        yield Caution("weakens", text, step, "synthetic")


def _uneven(study: Study, generator: Generated) -> Iterator[Caution]:
    arms = (arm for arm in study.arms if arm.method.generator == generator.name and not arm.method.variant)
    for shares in (trial for arm in arms for trial in arm.shares):
        if max(shares) - min(shares) > UNEVEN:
            classes = study.design.classes
            most, least = (f"{share:.0%} of “{classes[shares.index(share)]}”" for share in (max(shares), min(shares)))
            text = (
                f"Images from {generator.name} make up {most} in training but {least}, so a classifier can take their "
                "look for a sign of the class."
            )
            step = "Give every class the same share: set gen.count and train.synthetic_share to numbers."
            yield Caution("weakens", text, step, "synthetic")
            return


def _faults(study: Study, generator: Generated) -> Iterator[Caution]:
    collapsed = generator.quality[generator.quality[COLLAPSED].fillna(False)]
    if len(collapsed):
        text = (
            f"The generator {generator.name} shows mode collapse (its images vary little, or miss most real ones) for "
            f"{_classes(study, collapsed[LABEL])}, in {_runs(study, collapsed[RUN])}."
        )
        yield Caution("weakens", text, "Give it more seed images, or try another generator.", "synthetic")


def _of_the_test(study: Study) -> Iterator[Caution]:
    if study.experiments > 1:
        step = "Report every experiment, or confirm this one on new images."
        yield Caution("weakens", opening.looks(study), step, "comparisons")
    if study.params.split.shared:
        text = "The runs share one pool, so the intervals do not allow for how another training of it would differ."
        yield Caution("weakens", text, "Set split.shared to false.", "comparisons")
    if study.validation[SCORE].isna().any():
        text = "The seed set took every validation image, so nothing was left to choose systems on."
        yield Caution("weakens", text, "Set split.reserve.", "selection")
    # The audit names a class that a given test set lacks.
    if (untested := study.test.summary.untested_classes) and study.split.scheme != "given":
        text = f"No test image is of {words.listed(f'“{name}”' for name in untested)}, so no score covers that."
        yield Caution("weakens", text, "Add patients of that class.", "comparisons")


def _of_the_data(study: Study) -> Iterator[Caution]:
    audit = study.audit
    if not audit.patients:
        text = (
            "No patient key was used. If some patients gave several images, the scores are too high and the intervals "
            "too narrow."
        )
        step = "Name the key in data.patient_column or data.patient_pattern, unless each patient gave one image."
        yield Caution("voids", text, step, "data")
    if study.params.crop.segmenter.weights:
        text = "The segmenter was trained outside this study, which cannot know on which patients."
        yield Caution("voids", text, _UNSEEN, "data")
    yield from (Caution(one.rank, one.text, one.step, "data", one.files) for one in audit.faults)
    if further := len(audit.problems) - len(audit.faults):
        text = f"The audit found {words.count(further, 'problem')} in reading the files and their labels."
        yield Caution("weakens", text, "The report's section on the data gives each.", "data")
    if empty := study.crop.empty:
        text = f"The segmenter found nothing in {words.count(len(empty), 'image')}, kept whole and not cropped."
        yield Caution("weakens", text, "Look at them, or give it more masks.", "data", study.origins[empty].tolist())


def _classes(study: Study, labels: pd.Series) -> str:
    names = [f"“{study.design.classes[label]}”" for label in sorted(set(labels))]
    return "every class" if len(names) == len(study.design.classes) else words.listed(names)


def _runs(study: Study, runs: pd.Series) -> str:
    return "every run" if runs.nunique() == study.runs else f"{runs.nunique()} of {study.runs} runs"
