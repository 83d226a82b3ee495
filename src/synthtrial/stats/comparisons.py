"""Everything that is said about each comparison of a method with its control."""

from dataclasses import asdict, replace
from functools import cache

import numpy as np

from synthtrial.core.errors import UserError
from synthtrial.outputs.methods import Comparison
from synthtrial.outputs.stats import Analysis, Finding, Reason
from synthtrial.stats import classical, planning
from synthtrial.stats.linear import Linear
from synthtrial.stats.trial import Trial
from synthtrial.stats.variance import Estimate, difference, overlap
from synthtrial.stats.verdict import Decision, decide
from synthtrial.wording import sentences


def analysis_of(trial: Trial, family: int = 0) -> Analysis:
    """`family` is the number of comparisons under Holm's correction."""
    layout = trial.layout
    found = Analysis(
        **trial.params.model_dump(exclude={"positive"}),
        positive=trial.params.positive_among(trial.classes),
        classes=trial.classes,
        untested_classes=[name for k, name in enumerate(trial.classes) if k not in layout.present],
        design="shared" if layout.shared else "folds",
        runs=layout.runs,
        patients=layout.groups,
        cases=len(layout.first),
        overlap=overlap(layout),
    )
    return replace(found, method=sentences.methods(found, family))


def methods_in(comparisons: list[Comparison]) -> list[str]:
    return list(dict.fromkeys(name for each in comparisons for name in (each.control, each.method)))


def estimates(trial: Trial, comparisons: list[Comparison]) -> list[tuple[float, float, Estimate]]:
    """The method's score, the control's, and their difference."""

    @cache
    def primary(method: str) -> Linear:
        if method not in trial.answers:
            raise UserError(f"Method '{method}' is in a comparison but has no predictions.")
        score = trial.scorer(method).score(trial.params.metric)
        if score is None:
            raise UserError(
                f"The AUC of '{method}' needs a p_<class> column for every class, and test images of two classes."
            )
        return score

    pairs = [(primary(each.method), primary(each.control)) for each in comparisons]
    return [(ours.value, theirs.value, difference(trial.layout, ours, theirs)) for ours, theirs in pairs]


def why_not_tested(trial: Trial, comparison: Comparison) -> Reason | None:
    """What, if anything, keeps a comparison from saying something about its method."""
    if comparison.generator and comparison.images and not comparison.images["synthetic"]:
        return "no synthetic image was accepted"
    return None


def findings_of(trial: Trial, comparisons: list[Comparison]) -> list[Finding]:
    """Verdicts for the family, and the same figures without correction or verdict for the rest, in the given order."""
    params = trial.params
    found = estimates(trial, comparisons)
    reasons = {
        index: why_not_tested(trial, each) for index, each in enumerate(comparisons) if each.kind in params.family
    }
    tested = [index for index, reason in reasons.items() if not reason]
    decided = decide([found[index][2] for index in tested], alpha=params.alpha, margin=params.margin)
    decisions, analysis = dict(zip(tested, decided, strict=True)), analysis_of(trial)
    findings = [
        _finding(trial, each, *found[index], decisions.get(index), reasons.get(index))
        for index, each in enumerate(comparisons)
    ]
    return [replace(each, sentence=sentences.sentence(each, analysis)) for each in findings]


def _finding(
    trial: Trial,
    asked: Comparison,
    score: float,
    control_score: float,
    found: Estimate,
    decision: Decision | None,
    reason: Reason | None,
) -> Finding:
    params, layout = trial.params, trial.layout
    shown = decision or decide([found], alpha=params.alpha, margin=params.margin)[0]
    detectable = planning.detectable(found, shown.alpha) if found.bounded else None
    plan = None
    if decision and decision.verdict == "inconclusive" and found.bounded:
        plan = planning.plan(found, alpha=shown.alpha, margin=params.margin)
    ours, theirs = trial.answers[asked.method], trial.answers[asked.control]
    deltas = np.array(trial.by_run(asked.method), float) - np.array(trial.by_run(asked.control), float)
    return Finding(
        **asdict(asked),
        score=score,
        control_score=control_score,
        delta=found.value,
        ci_low=shown.ci_low,
        ci_high=shown.ci_high,
        level=1 - shown.alpha,
        p=shown.p,
        p_raw=found.p,
        p_holm=decision.p if decision else None,
        verdict=decision.verdict if decision else "not_tested" if reason else None,
        reason=reason,
        se=found.se,
        df=found.df,
        training_share=found.training / found.se**2,
        detectable=detectable,
        patients_needed=plan.patients if plan else None,
        runs_needed=plan.runs if plan else None,
        **classical.over_runs(deltas[~np.isnan(deltas)]),
        p_mcnemar=classical.mcnemar(layout, ours, theirs),
        p_delong=classical.delong(layout, ours, theirs),
    )
