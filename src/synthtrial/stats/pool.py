"""What only test labels can say of a pool: its oracle, and its selectors taken together.

Members are the methods `member:NAME`, and selectors `SOURCE:SELECTOR:LABELLING`.
"""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from synthtrial.stats import classical
from synthtrial.stats.layout import Answers, Floats, Ints
from synthtrial.stats.linear import Linear
from synthtrial.stats.tables import interval
from synthtrial.stats.trial import Trial
from synthtrial.stats.variance import difference

_COLUMNS = ["source", "labelling", "selector", "score", "ci_low", "ci_high", "reach_of_runs", "control"]
_COLUMNS += ["delta", "delta_low", "delta_high", "p", "p_t", "p_wilcoxon", "p_shapiro"]


def with_oracle(trial: Trial) -> Trial:
    """The trial with the method `oracle`, which gives a right member's answer wherever there is one."""
    members = _members(trial)
    if len(members) < 2:
        return trial
    rows, label = np.arange(len(trial.layout.label)), trial.layout.label
    merit = [(one.prediction == label) + np.asarray(one.probability)[rows, label] for one in members.values()]
    return replace(trial, answers=trial.answers | {"oracle": picked([*members.values()], np.argmax(merit, axis=0))})


def agreement(trial: Trial) -> pd.DataFrame:
    """`member, other, agreement`: the share of test cases on which two members give the same answer."""
    pairs = itertools.product(_members(trial).items(), repeat=2)
    rows = [(one, other, np.mean(ours.prediction == theirs.prediction)) for (one, ours), (other, theirs) in pairs]
    return pd.DataFrame(rows, columns=["member", "other", "agreement"])


def selectors(trial: Trial) -> pd.DataFrame:
    """The selection paper's Table 3: each selector, `best` (on validation), `best_on_test` (the paper's) and `mean`.

    `score` has this study's interval, and `reach_of_runs`, the half-width of the t interval over runs alone. `delta`
    is against the same selector of the source `control`, with an uncorrected interval, its `p` and the classical
    p-values. A source's control is `ras`; a further generator has a second row against the first one.
    """
    families: dict[tuple[str, str], dict[str, tuple[Linear, Floats]]] = {}
    for method in trial.answers:
        if method.count(":") >= 2:
            source, selector, labelling = method.rsplit(":", 2)
            families.setdefault((source, labelling), {})[selector] = _scored(trial, method)
    for (source, labelling), family in families.items():
        names = [name for name in family if name != "best"]
        scores, each = zip(*(family[name] for name in names), strict=True)
        family["mean"] = Linear.mean(scores), np.mean(each, axis=0)
        own = [trial.answers[f"{source}:{name}:{labelling}"] for name in names]
        winners = picked(own, np.nan_to_num(each).argmax(0)[trial.layout.run])
        family["best_on_test"] = _scored(replace(trial, answers={"winners": winners}), "winners")
    first = next((source for source, _ in families if source.startswith("sas:")), None)
    rows = []
    for (source, labelling), family in families.items():
        controls = ["ras", *([first] if first and source.startswith("sas:") and source != first else [])]
        for (selector, (score, by_run)), control in itertools.product(family.items(), controls):
            row = [
                source,
                labelling,
                selector,
                score.value,
                *interval(trial, score),
                _reach(by_run, trial.params.alpha),
            ]
            if source != control:
                theirs, their_runs = families[control, labelling][selector]
                found, deltas = difference(trial.layout, score, theirs), by_run - their_runs
                row += [control, found.value, *found.interval(trial.params.alpha), found.p]
                row += classical.over_runs(deltas[~np.isnan(deltas)]).values()
            rows.append(dict(zip(_COLUMNS, row, strict=False)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _members(trial: Trial) -> dict[str, Answers]:
    return {name.removeprefix("member:"): one for name, one in trial.answers.items() if name.startswith("member:")}


def _scored(trial: Trial, method: str) -> tuple[Linear, Floats]:
    score = trial.scorer(method).score(trial.params.metric)
    assert score is not None  # `judge` has refused a metric that cannot be had
    return score, np.array(trial.by_run(method), float)


def picked(among: list[Answers], picks: Ints) -> Answers:
    called, rows = np.stack([one.prediction for one in among]), np.arange(len(picks))
    return Answers(called[picks, rows], np.stack([np.asarray(one.probability) for one in among])[picks, rows])


def _reach(by_run: Floats, alpha: float) -> float:
    known = by_run[~np.isnan(by_run)]
    return float(stats.t.isf(alpha / 2, len(known) - 1) * stats.sem(known)) if len(known) > 1 else np.nan
