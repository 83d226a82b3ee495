"""What only test labels can say of a pool: its oracle, and its selectors taken together."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from synthtrial.outputs.methods import ORACLE, RAS, Method, Methods
from synthtrial.outputs.stats import COLUMNS, table_of
from synthtrial.stats import classical
from synthtrial.stats.layout import Answers, Floats, Ints
from synthtrial.stats.linear import Linear
from synthtrial.stats.tables import interval
from synthtrial.stats.trial import Trial
from synthtrial.stats.variance import difference


def with_oracle(trial: Trial, methods: Methods) -> Trial:
    """The trial with the method `oracle`, which gives a right member's answer wherever there is one."""
    members = _members(trial, methods)
    if len(members) < 2:
        return trial
    rows, label = np.arange(len(trial.layout.label)), trial.layout.label
    merit = [(one.prediction == label) + np.asarray(one.probability)[rows, label] for one in members.values()]
    return replace(trial, answers=trial.answers | {ORACLE.name: picked([*members.values()], np.argmax(merit, axis=0))})


def agreement(trial: Trial, methods: Methods) -> pd.DataFrame:
    """The share of test cases on which two members give the same answer."""
    pairs = itertools.product(_members(trial, methods).items(), repeat=2)
    rows = [(one, other, np.mean(ours.prediction == theirs.prediction)) for (one, ours), (other, theirs) in pairs]
    return table_of("agreement", rows)


def selectors(trial: Trial, methods: Methods) -> pd.DataFrame:
    """The selection paper's Table 3: each selector, `best` (on validation), `best_on_test` (the paper's) and `mean`.

    `score` has this study's interval, and `reach_of_runs`, the half-width of the t interval over runs alone. `delta`
    is against the same selector of the source `control`, with an uncorrected interval, its `p` and the classical
    p-values. A source's control is `ras`; a further generator has a second row against the first one.
    """
    families: dict[tuple[Method, str], dict[str, tuple[Linear, Floats]]] = {}
    for name in trial.answers:
        if (one := methods[name]).selector and one.labelling:
            families.setdefault((one.source, one.labelling), {})[one.selector] = _scored(trial, name)
    for (source, labelling), family in families.items():
        names = [name for name in family if name != "best"]
        scores, each = zip(*(family[name] for name in names), strict=True)
        family["mean"] = Linear.mean(scores), np.mean(each, axis=0)
        own = [trial.answers[replace(source, selector=name, labelling=labelling).name] for name in names]
        winners = picked(own, np.nan_to_num(each).argmax(0)[trial.layout.run])
        family["best_on_test"] = _scored(replace(trial, answers={"winners": winners}), "winners")
    first = next((source for source, _ in families if source.kind == "sas"), None)
    rows = []
    for (source, labelling), family in families.items():
        controls = [RAS, *([first] if first and source.kind == "sas" and source != first else [])]
        for (selector, (score, by_run)), control in itertools.product(family.items(), controls):
            reach = _reach(by_run, trial.params.alpha)
            row: list[object] = [source.name, labelling, selector, score.value, *interval(trial, score), reach]
            if source != control:
                theirs, their_runs = families[control, labelling][selector]
                found, deltas = difference(trial.layout, score, theirs), by_run - their_runs
                row += [control.name, found.value, *found.interval(trial.params.alpha), found.p]
                row += classical.over_runs(deltas[~np.isnan(deltas)]).values()
            rows.append(dict(zip(COLUMNS["selectors"], row, strict=False)))
    return table_of("selectors", rows)


def _members(trial: Trial, methods: Methods) -> dict[str, Answers]:
    return {str(methods[name].model): one for name, one in trial.answers.items() if methods[name].kind == "member"}


def _scored(trial: Trial, method: str) -> tuple[Linear, Floats]:
    return trial.primary(method), np.array(trial.by_run(method), float)


def picked(among: list[Answers], picks: Ints) -> Answers:
    called, rows = np.stack([one.prediction for one in among]), np.arange(len(picks))
    return Answers(called[picks, rows], np.stack([np.asarray(one.probability) for one in among])[picks, rows])


def _reach(by_run: Floats, alpha: float) -> float:
    known = by_run[~np.isnan(by_run)]
    return float(stats.t.isf(alpha / 2, len(known) - 1) * stats.sem(known)) if len(known) > 1 else np.nan
