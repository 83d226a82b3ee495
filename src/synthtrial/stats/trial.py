"""From tables of predictions and labels to aligned arrays, with every check that pairing needs."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from synthtrial.core.columns import CHANCE, GROUP, IMAGE, LABEL, PREDICTION, RUN, unprefixed
from synthtrial.core.errors import UserError
from synthtrial.outputs.methods import METHOD
from synthtrial.stats.layout import Answers, Floats, Ints, Layout, codes
from synthtrial.stats.linear import Linear
from synthtrial.stats.metrics import Scorer
from synthtrial.stats.params import StatsParams


@dataclass(frozen=True)
class Trial:
    """Every method's answers on the same cases in the same runs."""

    layout: Layout
    answers: dict[str, Answers]
    classes: list[str]
    run_names: list[object]
    cases: pd.DataFrame
    """The labels table. `layout.case` counts its rows."""
    params: StatsParams
    keyed: bool = True
    """Whether the groups are patients. Without a patient key each is an image with its copies."""
    _primary: dict[str, Linear] = field(default_factory=dict, init=False)
    _by_run: dict[str, list[float | None]] = field(default_factory=dict, init=False)

    @property
    def positive(self) -> int | None:
        name = self.params.positive_among(self.classes)
        return None if name is None else self.classes.index(name)

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2 and self.positive is not None

    @property
    def curve_classes(self) -> Ints:
        """Those that get a curve against the rest: the positive one of two, or else each."""
        present = self.layout.present
        return present[:0] if len(present) < 2 else np.array([self.positive]) if self.binary else present

    def scorer(self, method: str) -> Scorer:
        grades = self.params.grades
        ranks = None if grades is None else np.array([grades.index(name) for name in self.classes])
        return Scorer(self.layout, self.answers[method], prevalence=self.params.prevalence, ranks=ranks)

    def primary(self, method: str) -> Linear:
        if method not in self.answers:
            raise UserError(f"Method '{method}' is in a comparison but has no predictions.")
        if method not in self._primary:
            if (score := self.scorer(method).score(self.params.metric)) is None:
                raise UserError(
                    f"The AUC of '{method}' needs a p_<class> column for every class, and test images of two classes."
                )
            self._primary[method] = score
        return self._primary[method]

    def by_run(self, method: str) -> list[float | None]:
        """The primary metric in each run."""
        if method not in self._by_run:
            self._by_run[method] = self.scorer(method).by_run(self.params.metric)
        return self._by_run[method]

    def take(self, rows: Ints, methods: list[str]) -> Trial:
        answers = {method: self.answers[method].take(rows) for method in methods}
        names = [self.run_names[run] for run in np.unique(self.layout.run[rows])]
        return replace(self, layout=self.layout.take(rows), answers=answers, run_names=names)

    def in_units(self) -> Trial:
        """With `unit: patient`, one case for each patient and label: the vote of those images."""
        if self.params.unit == "image":
            return self
        old = self.layout
        unit = codes(old.group * old.classes + old.label)
        _, rows, merged = np.unique(old.run * len(unit) + unit, return_index=True, return_inverse=True)
        case = old.case[np.unique(unit, return_index=True)[1]][unit[rows]]
        layout = Layout(old.run[rows], case, old.group[rows], old.label[rows], old.classes)
        answers = {method: _vote(each, merged, old.classes) for method, each in self.answers.items()}
        return replace(self, layout=layout, answers=answers)


def _vote(answers: Answers, merged: Ints, classes: int) -> Answers:
    """The most frequent prediction, which respects a tuned threshold. The mean probability breaks ties."""
    sizes = np.bincount(merged)
    votes = np.bincount(merged * classes + answers.prediction, minlength=len(sizes) * classes).reshape(-1, classes)
    if answers.probability is None:
        return Answers(votes.argmax(1))
    mean = np.stack([np.bincount(merged, column) / sizes for column in answers.probability.T], axis=1)
    return Answers((votes + mean / 2).argmax(1), mean)


def align(predictions: pd.DataFrame, labels: pd.DataFrame, params: StatsParams) -> Trial:
    """Pair `method, run, image, prediction[, p_<class>]` with `image, label, group`, which has one row an image."""
    if predictions.empty:
        raise UserError("There are no predictions to score.")
    method, methods = pd.factorize(predictions[METHOD])
    run, run_names = pd.factorize(predictions[RUN], sort=True)
    called, called_names = pd.factorize(predictions[PREDICTION])
    case = pd.Index(labels[IMAGE]).get_indexer(pd.Index(predictions[IMAGE]))
    if (case < 0).any():
        raise UserError(f"Image {predictions[IMAGE].iloc[np.argmin(case)]} has a prediction but no label.")
    scored = unprefixed(CHANCE, predictions.columns)
    classes = sorted({*labels[LABEL].unique(), *called_names, *scored})
    params.check_against(classes, list(labels.columns))
    prediction = pd.Index(classes).get_indexer(pd.Index(list(called_names)))[called]
    columns = [predictions[CHANCE + name].to_numpy() for name in classes] if sorted(scored) == classes else []

    key = run * len(labels) + case
    keys = np.flatnonzero(np.bincount(key))
    order = np.argsort(method.astype(np.min_scalar_type(len(methods))), kind="stable")
    answers = {}
    for name, rows in zip(methods, np.split(order, np.bincount(method).cumsum()[:-1]), strict=True):
        rows = rows[np.argsort(key[rows], kind="stable")]
        if not np.array_equal(key[rows], keys):
            counts = np.bincount(key[rows], minlength=keys[-1] + 1)[keys]
            odd = int(np.argmax(counts != 1))
            at_run, at_case = divmod(int(keys[odd]), len(labels))
            raise UserError(
                f"Method '{name}' has {counts[odd]} predictions for image {labels[IMAGE].iloc[at_case]} in run "
                f"{run_names[at_run]}. A paired comparison needs exactly one from every method, on the same images "
                "in the same runs."
            )
        answers[str(name)] = Answers(prediction[rows], _probabilities(columns, rows, str(name)))
    run, case = keys // len(labels), keys % len(labels)
    label = pd.Index(classes).get_indexer(pd.Index(labels[LABEL]))[case]
    layout = Layout(run, case, codes(pd.factorize(labels[GROUP])[0][case]), label, len(classes))
    return Trial(layout, answers, classes, run_names.tolist(), labels, params)


def _probabilities(columns: list[Floats], rows: Ints, method: str) -> Floats | None:
    if not columns:
        return None
    probability = np.array([column[rows] for column in columns], dtype=float).T
    if np.isnan(probability).all():
        return None
    if not np.isfinite(probability).all():
        raise UserError(f"Method '{method}' lacks some of its probabilities. Give all of them, or none.")
    return probability
