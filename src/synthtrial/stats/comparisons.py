"""Everything that is said about each comparison of a method with its control."""

from dataclasses import asdict, dataclass, replace
from functools import cache

import numpy as np

from synthtrial.core.errors import UserError
from synthtrial.stats import classical, planning
from synthtrial.stats.linear import Linear
from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import Trial
from synthtrial.stats.variance import Estimate, difference
from synthtrial.stats.verdict import Verdict, Word, decide, rounded
from synthtrial.stats.wording import sentence


@dataclass(frozen=True)
class Comparison:
    """A question. `images` has the mean numbers of `real`, `seed` and `synthetic` images a run, where known."""

    method: str
    control: str
    kind: str
    images: dict[str, float] | None = None


@dataclass(frozen=True)
class Finding:
    """The answer to a comparison. Scores and differences are in the primary metric, from 0 to 1."""

    method: str
    control: str
    kind: str
    images: dict[str, float] | None
    score: float
    control_score: float
    delta: float
    ci_low: float
    ci_high: float
    level: float
    """Of the interval: 1 − alpha, or more where Holm's correction widened it."""
    p: float
    """The one that agrees with the interval: `p_holm` in the family, `p_raw` outside it."""
    p_raw: float
    p_holm: float | None
    verdict: Word | None
    """None outside the family."""
    sentence: str
    se: float
    df: float
    training_share: float
    """The share of the variance that more test patients would not remove."""
    detectable: float | None
    """The smallest true difference that this study would show four times in five."""
    patients_needed: int | None
    runs_needed: int | None
    """With `patients_needed`, the study that would settle an `inconclusive` comparison."""
    p_t: float | None
    p_wilcoxon: float | None
    p_shapiro: float | None
    p_mcnemar: float
    p_delong: float | None

    def brief(self, params: StatsParams) -> dict[str, object]:
        """The five figures for a review, rounded so that they still agree."""
        ends = {name: rounded(getattr(self, name), 0, -params.margin, params.margin) for name in ("ci_low", "ci_high")}
        p = float(f"{self.p:.2g}") if self.p < min(1e-3, params.alpha / 2) else rounded(self.p, params.alpha)
        return {
            "delta": rounded(self.delta, 0 if abs(self.delta) > 1e-12 else 1),
            **ends,
            "p": p,
            "verdict": self.verdict,
        }

    def flat(self) -> dict[str, object]:
        """As a table's row, with `images` as `real_images`, `seed_images` and `synthetic_images`."""
        row = asdict(self)
        images = row.pop("images") or {}
        return row | {f"{name}_images": images.get(name) for name in ("real", "seed", "synthetic")}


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


def judge(trial: Trial, comparisons: list[Comparison]) -> list[Finding]:
    """Verdicts for the family, and the same figures without correction or verdict for the rest, in the given order."""
    params = trial.params
    found = estimates(trial, comparisons)
    family = [index for index, each in enumerate(comparisons) if each.kind in params.family]
    decided = decide([found[index][2] for index in family], alpha=params.alpha, margin=params.margin)
    verdicts = dict(zip(family, decided, strict=True))
    return [_finding(trial, each, *found[index], verdicts.get(index)) for index, each in enumerate(comparisons)]


def _finding(
    trial: Trial, asked: Comparison, score: float, control_score: float, found: Estimate, verdict: Verdict | None
) -> Finding:
    params, layout = trial.params, trial.layout
    shown = verdict or decide([found], alpha=params.alpha, margin=params.margin)[0]
    detectable = planning.detectable(found, shown.alpha) if found.bounded else None
    plan = None
    if verdict and verdict.verdict == "inconclusive" and found.bounded:
        plan = planning.plan(found, alpha=shown.alpha, margin=params.margin)
    ours, theirs = trial.answers[asked.method], trial.answers[asked.control]
    deltas = np.array(trial.by_run(asked.method), float) - np.array(trial.by_run(asked.control), float)
    finding = Finding(
        **asdict(asked),
        score=score,
        control_score=control_score,
        delta=found.value,
        ci_low=shown.ci_low,
        ci_high=shown.ci_high,
        level=1 - shown.alpha,
        p=shown.p,
        p_raw=found.p,
        p_holm=verdict.p if verdict else None,
        verdict=verdict.verdict if verdict else None,
        sentence="",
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
    return replace(finding, sentence=sentence(finding, layout, params))
