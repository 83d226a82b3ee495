"""The findings in plain words, and the statistics as a paper's methods section would give them."""

from collections.abc import Callable

from synthtrial.outputs.methods import OF_GENERATORS
from synthtrial.outputs.stats import FEWEST_PATIENTS, Analysis, Finding
from synthtrial.wording.words import capital, count, difference, metric, rounded, score

_OPENINGS = {
    "helps": "{} helped",
    "harms": "{} did harm",
    "no_difference": "{} made no difference that matters",
    "no_gain": "{} brought no gain that matters",
    "not_tested": "This study did not test {}",
    "inconclusive": "This study cannot tell whether {} helped or harmed",
    None: "An exploratory comparison, with no verdict",
}
_REMEDIES = {
    "no synthetic image was accepted": " Train the generator for longer, or lower verify.threshold.",
    "the control is no better than chance": " More runs will not help: check the labels, or use more or larger images.",
}


def sentence(finding: Finding, analysis: Analysis) -> str:
    return ": ".join(statement(finding, analysis))


def statement(
    finding: Finding, analysis: Analysis, name: Callable[[str], str] = "'{}'".format, *, name_generator: bool = False
) -> tuple[str, str]:
    """The answer, and what lies behind it or what to do about it. `name` gives the words for a method."""
    method, control, synthetic = name(finding.method), name(finding.control), _of_a_generator(finding)
    subject = "the synthetic images" + f" from {finding.generator}" * name_generator if synthetic else method
    opening = capital(_OPENINGS[finding.verdict].format(subject))
    if finding.reason:
        return (
            opening,
            f"{finding.reason}, so the comparison with {control} says nothing about them.{_REMEDIES[finding.reason]}",
        )
    margin, bounded = 100 * analysis.margin, finding.detectable is not None
    said = [
        f"{effect(finding, analysis, name)}.",
        f"This rests on {count(analysis.patients, f'test {analysis.who}')} and "
        f"{count(analysis.runs, 'run')}{_behind(finding)}.",
    ]
    if analysis.runs < 2:
        said.append("One run cannot show how much the result changes from one training to the next; use 3 or more.")
    elif not bounded:
        said.append(f"Fewer than {FEWEST_PATIENTS} test {analysis.who}s cannot show how much they differ.")
    elif finding.verdict == "inconclusive":
        said.append(_advice(finding, analysis))
        said += ["The command “synthtrial extend” adds runs, which may settle it."] * finding.runs_can_help
    elif finding.verdict == "helps" and finding.ci_high < analysis.margin:
        said.append(
            f"The gain is real, but smaller than the margin of {margin:g} points, taken as too small to matter."
        )
    elif finding.verdict == "helps" and finding.delta < analysis.margin:
        said.append(f"The gain is real, but probably smaller than the margin of {margin:g} points.")
    elif finding.verdict and max(-finding.ci_low, finding.ci_high) < analysis.margin:
        said.append(f"The whole interval lies within the margin of {margin:g} points, taken as too small to matter.")
    elif finding.verdict == "no_gain":
        said.append(f"Any gain lies below the margin of {margin:g} points, but a loss is not ruled out.")
    return opening, " ".join(said)


def effect(finding: Finding, analysis: Analysis, name: Callable[[str], str], them: str = "them") -> str:
    """Both scores and their difference, without a full stop. `them` are the synthetic images."""
    arms = f"for {name(finding.method)}", f"for {name(finding.control)}"
    if _of_a_generator(finding) and finding.verdict:
        arms = f"with {them}", "without"
    delta, low, high = (_points(one, 100 * analysis.margin) for one in (finding.delta, finding.ci_low, finding.ci_high))
    interval = f" ({100 * finding.level:.4g}% interval {low} to {high})" * (finding.detectable is not None)
    return (
        f"{metric(analysis.metric)} was {score(finding.score, analysis.metric)} {arms[0]} and "
        f"{score(finding.control_score, analysis.metric)} {arms[1]}, a difference of {delta} points{interval}"
    )


def _of_a_generator(finding: Finding) -> bool:
    return bool(finding.generator) and finding.kind in OF_GENERATORS


def yardstick(finding: Finding) -> str:
    """From the comparison of the control with the same arm on half of its images."""
    gain = difference(finding.delta, finding.ci_low, finding.ci_high)
    return f"For scale, twice the real images, from half of them to all, changed the score by {gain} points."


def _advice(finding: Finding, analysis: Analysis) -> str:
    least = 100 * (finding.detectable or 0)
    shown = f"It could reliably have shown a difference of {least:.1f} points or more"
    if least >= 100:
        shown = "It was too small to show any difference reliably"
    if finding.patients_needed is None:
        return f"{shown}; the runs differ so much that more {analysis.who}s alone would not settle it."
    effect = 100 * max(abs(finding.delta), analysis.margin)
    patients = (
        f"the same {analysis.who}s"
        if finding.patients_needed <= analysis.patients
        else f"about {finding.patients_needed:,} test {analysis.who}s"
    )
    runs = f" and {finding.runs_needed} runs" if finding.runs_needed != analysis.runs else ""
    return f"{shown}; to show one of {effect:.1f} points would take {patients}{runs}."


def _behind(finding: Finding) -> str:
    if not (images := finding.images):
        return ""
    real = f", each with {count(images.get('real', 0), 'real image')}"
    if not images.get("synthetic"):
        return real
    made = count(images["synthetic"], "synthetic image")
    origin = f"from {count(images['seed'], 'real seed image')}" if images.get("seed") else "elsewhere"
    return f"{real} and {made} made {origin}"


def _points(value: float, margin: float) -> str:
    points = rounded(round(100 * value, 10), 0, -margin, margin, digits=1)
    return f"{points:+}".replace("-", "−") if points else "0.0"


def methods(analysis: Analysis, family: int, cite: tuple[str, str] = ("", "")) -> str:
    """A paragraph for a paper. `cite` has the citations of the variance's model and of Holm's procedure."""
    design = f"averaged over {count(analysis.runs, 'run')} on one test set of"
    if analysis.design == "folds":
        design = f"taken out of sample over {analysis.runs} runs, which together tested"
    clusters, floor = "patients (as clusters of images)" if analysis.keyed else "images", ""
    if analysis.overlap > 1:
        floor = (
            f"; as runs share training data, the variance was at least {analysis.overlap:.3g} times the "
            f"{analysis.who}s' own"
        )
    control = f"The error rate was {analysis.alpha:g}."
    if family > 1:
        control = (
            f"Holm's procedure{cite[1]} held the error rate over the family of {family} comparisons at "
            f"{analysis.alpha:g}, with intervals widened to match."
        )
    looks = ""
    if analysis.extensions is not None:
        looks = (
            " The design allowed the runs to be doubled while the verdict was undecided, with 80% of that error rate "
            "for the first look, 16% for the second and half as much for each further one; "
            f"this was look {analysis.extensions + 1}."
        )
    return (
        f"The primary outcome was the paired difference in {metric(analysis.metric)}, scored by "
        f"{analysis.unit if analysis.keyed else 'image'} and {design} {count(analysis.patients, analysis.who)}. "
        f"Two-sided p-values and confidence intervals came from a t distribution, with {clusters} "
        f"and training runs as crossed random effects{cite[0]}{floor}. "
        f"{control} A method was taken to help or harm if its interval left out zero, to make no difference that "
        f"matters if the whole interval lay within ±{100 * analysis.margin:g} percentage points, and to bring no gain "
        f"that matters if it lay below the upper of those bounds.{looks}"
    )
