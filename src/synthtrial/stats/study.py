"""A whole study's statistics."""

from dataclasses import dataclass, replace

import pandas as pd

from synthtrial.core.columns import LABEL, ROLE, RUN, VALUE
from synthtrial.core.files import write_csv
from synthtrial.outputs.methods import BEST, METHOD, Comparison, Methods
from synthtrial.outputs.stats import FPR, METRIC, OBSERVED, PREDICTED, SHIFTED, TPR, Finding, StatsOutput, Summary
from synthtrial.stats import pool, probabilities, roc, tables
from synthtrial.stats.comparisons import analysis_of, findings_of, methods_in
from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import Trial, align
from synthtrial.wording.words import rounded

_MANY = ("selector", "combination")
"""Kinds of comparison whose methods are too many for curves and matrices."""


@dataclass(frozen=True)
class Scored:
    """The results on one set of images: the test set, or the external one."""

    summary: Summary
    tables: dict[str, pd.DataFrame]


def analyse(
    predictions: pd.DataFrame,
    labels: pd.DataFrame,
    methods: Methods,
    comparisons: list[Comparison],
    params: StatsParams,
    *,
    keyed: bool = True,
) -> dict[str, Scored]:
    """The results for each role: "test", and "external" if there is such a set. Each has its own Holm's correction."""
    external = (predictions[ROLE] == "external").to_numpy()
    parts = (
        {"test": predictions[~external], "external": predictions[external]} if external.any() else {"test": predictions}
    )
    return {role: _score(_trials(part, labels, params, keyed), methods, comparisons) for role, part in parts.items()}


def verdicts(
    predictions: pd.DataFrame, labels: pd.DataFrame, comparisons: list[Comparison], params: StatsParams, *, keyed: bool
) -> list[Finding]:
    """The family's findings alone."""
    (trial,) = _trials(predictions, labels, params, keyed)
    return family_of(findings_of(trial.in_units(), [each for each in comparisons if each.kind in params.family]))


def _trials(predictions: pd.DataFrame, labels: pd.DataFrame, params: StatsParams, keyed: bool) -> list[Trial]:
    """The arms' and then, if the pool was trained in fewer runs, that of the pool and its systems."""
    everywhere = predictions[METHOD].isin(predictions.loc[predictions[RUN] == predictions[RUN].max(), METHOD].unique())
    parts = [predictions] if everywhere.all() else [predictions[everywhere], predictions[~everywhere]]
    return [replace(align(part, labels, params), keyed=keyed) for part in parts]


def _score(by_image: list[Trial], methods: Methods, comparisons: list[Comparison]) -> Scored:
    by_image = [pool.with_oracle(one, methods) for one in by_image]
    trial, *shorter = trials = [one.in_units() for one in by_image]
    findings = findings_of(trial, comparisons, *shorter)
    family = [each for each in comparisons if each.kind in trial.params.family]
    detailed = [BEST.name, *methods_in([each for each in comparisons if each.kind not in _MANY or each in family])]
    main = list(dict.fromkeys([*methods_in(family), BEST.name]))

    def by_method(images: Trial, units: Trial) -> dict[str, pd.DataFrame]:
        own = [name for name in dict.fromkeys(detailed) if name in units.answers]
        return {
            "scores": tables.scores(units),
            "runs": tables.runs(units),
            "per_class": tables.per_class(units, own),
            "subgroups": tables.subgroups(images, own, [each for each in family if each.method in own]),
            "confusion": tables.confusion(units, own),
            "roc": roc.roc(units, own, main),
            "calibration": probabilities.calibration(units, own),
            "reliability": probabilities.reliability(units, own),
            "decisions": probabilities.decisions(units, own),
            "predictions": probabilities.predictions(
                images, [name for name in main if name in own], probabilities.prevalence(units)
            ),
        }

    parts = list(map(by_method, by_image, trials, strict=True))
    found = {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]} | {
        "comparisons": tables.comparisons(findings),
        "mistakes": tables.mistakes(by_image[-1], BEST.name),
        "agreement": pool.agreement(trials[-1], methods),
        "selectors": pool.selectors(trials[-1], methods),
    }
    own = found["scores"][found["scores"][METHOD] == BEST.name].set_index(METRIC)[VALUE]
    best = {
        name: round(float(own[name]), 4) if name in own else None for name in ("balanced_accuracy", "accuracy", "auc")
    }
    analysis = analysis_of(trial, sum(each.p_holm is not None for each in findings))
    headline = next(iter(family_of(findings)), None)
    return Scored(Summary(**vars(analysis), best=best, headline=headline, comparisons=findings), found)


def family_of(findings: list[Finding]) -> list[Finding]:
    """Those with a verdict, the headline first: the first comparison of augmented arms, if there is one."""
    family = [each for each in findings if each.verdict]
    headline = next((each for each in family if each.kind == "augmented"), None)
    return sorted(family, key=lambda each: each is not headline)


def briefs(findings: list[Finding], alpha: float, margin: float) -> dict[str, dict[str, object]]:
    """The figures for a review, by method, rounded so that they still agree with the verdict."""
    found: dict[str, dict[str, object]] = {}
    for each in family_of(findings):
        found[f"{each.method} against {each.control}" if each.method in found else each.method] = {
            "score": round(each.score, 4),
            "control": round(each.control_score, 4),
            "delta": rounded(each.delta, 0 if abs(each.delta) > 1e-12 else 1),
            **{name: rounded(getattr(each, name), 0, -margin, margin) for name in ("ci_low", "ci_high")},
            "p": float(f"{each.p:.2g}") if each.p < min(1e-3, alpha / 2) else rounded(each.p, alpha),
            "verdict": each.verdict,
            **({"reason": each.reason} if each.reason else {}),
        }
    return found


def write_results(results: dict[str, Scored], out: StatsOutput) -> None:
    test, external = results["test"], results.get("external")
    summary = replace(test.summary, external=external.summary if external else None)
    out.summary.save(summary)
    for name, file in out.tables.items():
        file.save(pd.concat([scored.tables[name].assign(**{ROLE: role}) for role, scored in results.items()]))
    out.brief.save({"comparisons": briefs(summary.comparisons, summary.alpha, summary.margin), "best": summary.best})

    shown = [BEST.name, *methods_in([*family_of(summary.comparisons)])]
    curves = test.tables["roc"]
    point = curves.groupby([METHOD, LABEL]).cumcount()
    mean = curves.groupby([METHOD, point], sort=False)[[FPR, TPR]].mean().reset_index(METHOD)
    one = curves[LABEL].nunique() == 1
    plots = {
        "roc": mean.assign(**{LABEL: curves[LABEL].iloc[0] if one else "mean of the classes"}),
        "calibration": test.tables["calibration"].query(f"{SHIFTED} == False")[[METHOD, PREDICTED, OBSERVED]],
        "runs": test.tables["runs"],
    }
    for name, table in plots.items():
        write_csv(out.plots / f"{name}.csv", table[table[METHOD].isin(shown)].round(4))
