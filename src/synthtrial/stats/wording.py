"""The findings in plain words, and the statistics as a paper's methods section would give them."""

from typing import TYPE_CHECKING

from synthtrial.stats.layout import Layout
from synthtrial.stats.metrics import NAMES
from synthtrial.stats.params import StatsParams
from synthtrial.stats.variance import FEWEST_PATIENTS, overlap
from synthtrial.stats.verdict import rounded

if TYPE_CHECKING:
    from synthtrial.stats.comparisons import Finding

_OPENINGS = {
    "helps": "{} helped",
    "harms": "{} did harm",
    "no_difference": "{} made no difference that matters",
    "inconclusive": "This study cannot tell whether {} helped or harmed",
    None: "An exploratory comparison, with no verdict",
}


def sentence(finding: "Finding", layout: Layout, params: StatsParams) -> str:
    """The answer first, then what lies behind it, then what to do about an inconclusive one."""
    images = finding.images or {}
    synthetic = images.get("synthetic") and finding.kind in ("augmented", "unaugmented")
    subject = "the synthetic images" if synthetic else f"'{finding.method}'"
    opening = _OPENINGS[finding.verdict].format(subject)
    arms = (
        ("with them", "without")
        if synthetic and finding.verdict
        else (f"for '{finding.method}'", f"for '{finding.control}'")
    )
    margin = 100 * params.margin
    low, high = (_points(end, margin) for end in (finding.ci_low, finding.ci_high))
    bounded = finding.detectable is not None
    interval = f" ({100 * finding.level:.4g}% interval {low} to {high})" if bounded else ""
    said = [
        f"{opening[0].upper()}{opening[1:]}: {NAMES[params.metric]} was {finding.score:.1%} {arms[0]} and "
        f"{finding.control_score:.1%} {arms[1]}, a difference of {_points(finding.delta, margin)} points{interval}.",
        f"This rests on {_count(layout.groups, 'test patient')} and {_count(layout.runs, 'run')}{_behind(images)}.",
    ]
    if layout.runs < 2:
        said.append("One run cannot show how much the result changes from one training to the next; use 3 or more.")
    elif not bounded:
        said.append(f"Fewer than {FEWEST_PATIENTS} test patients cannot show how much patients differ.")
    elif finding.verdict == "inconclusive":
        said.append(_advice(finding, layout, params))
    elif finding.verdict and max(-finding.ci_low, finding.ci_high) < params.margin:
        said.append(f"The whole interval lies within the margin of {margin:g} points, taken as too small to matter.")
    return " ".join(said)


def _advice(finding: "Finding", layout: Layout, params: StatsParams) -> str:
    least = 100 * (finding.detectable or 0)
    shown = f"It could reliably have shown a difference of {least:.1f} points or more"
    if least >= 100:
        shown = "It was too small to show any difference reliably"
    if finding.patients_needed is None:
        return f"{shown}; the runs differ so much that more patients alone would not settle it."
    effect = 100 * max(abs(finding.delta), params.margin)
    patients = (
        "the same patients"
        if finding.patients_needed <= layout.groups
        else f"about {finding.patients_needed:,} test patients"
    )
    runs = f" and {finding.runs_needed} runs" if finding.runs_needed != layout.runs else ""
    return f"{shown}; to show one of {effect:.1f} points would take {patients}{runs}."


def _behind(images: dict[str, float]) -> str:
    if not images:
        return ""
    real = f", each with {_count(images.get('real', 0), 'real image')}"
    if not images.get("synthetic"):
        return real
    made = _count(images["synthetic"], "synthetic image")
    origin = f"from {_count(images['seed'], 'real seed image')}" if images.get("seed") else "elsewhere"
    return f"{real} and {made} made {origin}"


def _count(number: float, thing: str) -> str:
    return f"{round(number):,} {thing}{'' if round(number) == 1 else 's'}"


def _points(value: float, margin: float) -> str:
    points = rounded(round(100 * value, 10), 0, -margin, margin, digits=1)
    return f"{points:+}".replace("-", "−") if points else "0.0"


def methods(layout: Layout, params: StatsParams, family: int) -> str:
    """Three sentences for a paper."""
    design = f"averaged over {_count(layout.runs, 'run')} on one test set of"
    if not layout.shared:
        design = f"taken out of fold over {layout.runs} folds, which together tested"
    floor = ""
    if overlap(layout) > 1:
        floor = (
            f"; as folds share training data, the variance was at least {overlap(layout):.3g} times the patients' own"
        )
    return (
        f"The primary outcome was the paired difference in {NAMES[params.metric]}, scored by {params.unit} and "
        f"{design} {_count(layout.groups, 'patient')}. "
        "Two-sided p-values and confidence intervals came from a t distribution, with patients (as clusters of images) "
        f"and training runs as crossed random effects{floor}. "
        f"Holm's procedure held the error rate over the family of {_count(family, 'comparison')} at {params.alpha:g}, "
        "with intervals widened to match, and no difference was declared only if the whole interval lay within "
        f"±{100 * params.margin:g} percentage points."
    )
