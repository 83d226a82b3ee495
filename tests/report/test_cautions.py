"""What is said near the top of the page, for studies changed to have one fault each."""

from dataclasses import replace

import pandas as pd
import pytest

from synthtrial.outputs.crop import CropSummary
from synthtrial.outputs.fetch import Fault, Shift
from synthtrial.report import opening
from synthtrial.report.cautions import cautions
from synthtrial.report.paper import training


def with_generator(study, **changes):
    return replace(study, generators=[replace(study.generators[0], **changes)])


def said(study):
    return [caution.text for caution in cautions(study)]


@pytest.fixture
def sound(study):
    made = study.generators[0]
    mended = with_generator(
        study,
        acceptance=made.acceptance.assign(wanted=10, accepted=10),
        nearest=pd.DataFrame({"copy": [False] * 40}),
        quality=made.quality.assign(collapse=pd.array([None] * len(made.quality), "boolean")),
    )
    mended = replace(mended, validation=study.validation.assign(score=0.0))
    return replace(mended, audit=replace(study.audit, problems=[], faults=[]), crop=CropSummary("none"), experiments=1)


def test_a_sound_study_has_none(sound):
    assert said(sound) == []


@pytest.mark.parametrize(("accepted", "word"), [(4, "few"), (0, "no")])
def test_a_class_with_few_accepted_images(sound, accepted, word):
    table = sound.generators[0].acceptance.copy()
    table.loc[(table["label"] == 1) & (table["run"] == 0), "accepted"] = accepted
    assert said(with_generator(sound, acceptance=table)) == [
        f"The generator dcgan gave {word} usable images of “{sound.design.classes[1]}” in 1 of 2 runs: "
        f"{accepted} accepted of the 10 wanted there."
    ]


@pytest.mark.parametrize(
    ("key", "value", "fact"),
    [("made_elsewhere", True, "outside"), ("learned_elsewhere", True, "outside"), ("for_arms", False, "no arm")],
)
def test_where_a_generator_learned(sound, key, value, fact):
    (text,) = said(with_generator(sound, summary=replace(sound.generators[0].summary, **{key: value})))
    assert fact in text


def test_synthetic_images_that_go_mostly_to_one_class(sound):
    (text,) = said(replace(sound, arms=[replace(arm, shares=[[0.25, 0.25], [0.1, 0.6]]) for arm in sound.arms]))
    assert "make up 60% of “{1}” in training but 10% of “{0}”".format(*sound.design.classes) in text


def test_an_arm_records_its_shares(sound):
    recorded = {arm.method.name: arm.shares for arm in sound.arms}
    assert (recorded["real+aug"], recorded["real+dcgan+aug"]) == ([[0, 0]], [[0.25, 0.25]])


def test_copies(sound):
    (text,) = said(with_generator(sound, nearest=pd.DataFrame({"copy": [True] * 3 + [False] * 37})))
    assert "3 of 40 (7.5%) look like copies" in text


def test_mode_collapse(sound):
    quality = sound.generators[0].quality
    (text,) = said(with_generator(sound, quality=quality.assign(collapse=quality["label"] == 0)))
    assert "mode collapse" in text
    assert text.endswith(f"“{sound.design.classes[0]}”, in every run.")


def test_what_voids_comes_first_then_what_weakens_then_notes_and_no_file_is_named(sound):
    faults = [Fault("note", "Copies.", "Rest.", ["a.png = b.png"]), Fault("weakens", "Two labels.", "Mend them.")]
    audit = replace(sound.audit, faults=faults, problems=["", "", "One of a single colour: c.png."], patients=None)
    found = cautions(replace(sound, audit=audit, crop=CropSummary("segment", [3, 4]), experiments=7))
    facts = ["No patient key", "7 experiments", "Two labels", "1 problem", "nothing in 2 images", "Copies"]
    assert all(fact in one.text and one.step for fact, one in zip(facts, found, strict=True))
    assert [one.rank for one in found] == ["voids", *["weakens"] * 4, "note"]
    assert ".png" not in "".join(one.text + one.step for one in found)
    assert [name for one in found for name in one.files] == [*sound.origins[[3, 4]], "a.png = b.png"]


def test_with_several_generators_the_verdict_names_each(study):
    summary = study.test.summary
    rival = replace(summary.headline, method="real+vae+aug", generator="vae", verdict="harms")
    results = replace(study.test, summary=replace(summary, comparisons=[*summary.comparisons, rival]))
    answer = opening.answer(replace(study, generators=study.generators * 2), results)
    assert "synthetic images from dcgan" in answer.headline
    assert answer.detail.endswith("Other generators: vae, harms.")


def test_runs_that_chose_differently_are_all_named(study):
    members = [{"name": "a"}, {"name": "b"}]
    best = [
        replace(study.best[0], system=system, members=members) for system in ("real+dcgan", "pool_vote", "pool_vote")
    ]
    assert opening.model(replace(study, best=best)).how.endswith("vote of the pool in 2 runs; real + dcgan in 1 run.")


def test_each_sensitivity_names_its_class(study):
    named = [name for name, *_ in opening.model(study).scores if "ensitivity" in name]
    assert named == [f"Sensitivity for “{name}”" for name in study.design.classes]


def test_the_methods_say_where_mirroring_was_left_out(study):
    first, second = study.arms[0].augmentations
    arm = replace(study.arms[0], augmentations=[first | {"mirror": True}, second | {"mirror": False}])
    text = " ".join(
        one.text for part in training.parts(replace(study, arms=[arm, *study.arms[1:]])) for one in part.paragraphs
    )
    assert "Mirroring was left out in 1 of 2 runs" in text


def fallen(study, score, shifts=()):
    scores = study.test.tables["scores"].assign(value=score, ci_high=score + 0.05)
    return replace(
        study,
        test=replace(study.test, tables=study.test.tables | {"scores": scores}),
        validation=study.validation.assign(score=0.95),
        audit=replace(study.audit, shifts=[*shifts], patients=None),
    )


def test_a_large_gap_between_validation_and_test_leads_with_its_likely_cause(sound):
    shifts = [Shift("site", "north", None, 0.99, True, "colour"), Shift("test", "", None, 0.9, True, "size")]
    first = cautions(fallen(sound, 0.43, shifts))[0]
    assert first.leads and "crop.method" in first.step
    assert "from 95.0% on validation images to 43.0% on test images" in first.text
    assert "most of all in their size" in first.text
    unclear = [shifts[0], replace(shifts[1], clear=False)]
    assert "cause" not in cautions(fallen(sound, 0.43, unclear))[0].text


def test_a_gap_that_so_few_validation_images_explain_is_not_raised(sound):
    assert not any(one.leads for one in cautions(fallen(sound, 0.8)))
