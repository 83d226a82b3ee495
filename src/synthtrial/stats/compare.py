"""The verdict for anyone's predictions, from one table."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synthtrial.core.columns import CHANCE, GROUP, IMAGE, LABEL, PREDICTION, RUN, TRAIT
from synthtrial.core.errors import UserError, nearest
from synthtrial.outputs.methods import METHOD, Comparison
from synthtrial.outputs.stats import Finding
from synthtrial.stats.comparisons import findings_of
from synthtrial.stats.params import StatsParams
from synthtrial.stats.trial import Trial, align

COLUMNS = (METHOD, RUN, IMAGE, GROUP, LABEL, PREDICTION)


@dataclass(frozen=True)
class Compared:
    findings: list[Finding]
    trial: Trial
    """The same predictions as arrays, by image."""
    notes: list[str]
    """What was odd about the table, but did not stop the comparison."""


def compare_predictions(
    table: pd.DataFrame, *, control: str, methods: list[str] | None = None, params: StatsParams | None = None
) -> Compared:
    """Compare `methods`, or else all of them, with `control`, as one family under Holm's correction.

    `table` has the columns `method, run, image, group, label, prediction`, perhaps `p_<class>`, and any that
    `params.subgroups` names. Errors name a row by its index.
    """
    params = params or StatsParams()
    predictions, labels, notes = _tidy(table, params.subgroups)
    known = list(predictions[METHOD].unique())
    for name in [control, *(methods or [])]:
        if name not in known:
            raise UserError(f"There is no method '{name}'. Did you mean '{nearest(name, known)}'?")
    asked = [Comparison(name, control, params.family[0]) for name in dict.fromkeys(methods or known) if name != control]
    if not asked:
        raise UserError(f"There is no method to compare with the control '{control}'.")
    if methods:
        predictions = predictions[predictions[METHOD].isin([control, *methods])]
    trial = align(predictions, labels, params)
    return Compared(findings_of(trial.in_units(), asked), trial, notes)


def _tidy(table: pd.DataFrame, subgroups: list[str]) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The predictions and the labels as `align` takes them, and notes."""
    spelled: dict[str, str] = {}

    def class_name(text: str) -> str:
        """One class however it is written: in any case, and 1 or 1.0."""
        text = re.sub(r"^(-?\d+)\.0+$", r"\1", unicodedata.normalize("NFC", text))
        return spelled.setdefault(text.casefold(), text)

    columns = {name: _text(_column(table, name), class_name if name in COLUMNS[-2:] else str) for name in COLUMNS}
    columns |= {TRAIT + name: _text(_column(table, name), str) for name in subgroups}
    runs = columns[RUN]  # in their own order, 2 before 10, whatever the order of the rows
    columns[RUN] = runs.reorder_categories(sorted(runs.categories, key=lambda name: (len(name), name)))
    tidy = pd.DataFrame(columns, index=table.index)
    blank = tidy[list(COLUMNS)].isna()
    empty = blank.all(axis=1).to_numpy()
    if empty.any():
        table, tidy, blank = table[~empty], tidy[~empty], blank[~empty]
    if tidy.empty:
        raise UserError("The table has no rows.")
    for name in COLUMNS:
        if blank[name].any():
            raise UserError(
                f"Row {blank[name].idxmax()} has no {name}. Fill it in, or remove that image from every method."
            )

    true, called = (set(tidy[name].cat.categories) for name in (LABEL, PREDICTION))
    if not true & called:
        raise UserError(
            f"No prediction (such as '{min(called)}') is among the labels (such as '{min(true)}'). Use the same names."
        )
    notes = [
        f"'{name}' is predicted but is no image's label, so it always counts as wrong."
        for name in sorted(called - true)
    ]
    given = {
        class_name(str(name).strip()[2:]): name
        for name in table.columns
        if str(name).strip()[:2] in ("p_", "P_", "p ", "P ")
    }
    classes = sorted(true | called)
    notes += [
        f"Column '{column}' names no class and was not used." for name, column in given.items() if name not in classes
    ]
    probabilities = {CHANCE + name: _numbers(table[given[name]]) for name in classes if name in given}
    if lacking := [CHANCE + name for name in classes if probabilities and name not in given]:
        if len(classes) > 2:
            raise UserError(
                f"There is no column '{lacking[0]}'. Check how that class is spelled in label and prediction, "
                "and give the probabilities of every class, or of none."
            )
        probabilities[lacking[0]] = 1 - next(iter(probabilities.values()))
    return tidy[[METHOD, RUN, IMAGE, PREDICTION]].assign(**probabilities), _labels(tidy), notes


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    found = [place for place, column in enumerate(table.columns) if str(column).strip().casefold() == name.casefold()]
    if len(found) != 1:
        raise UserError(
            f"The table needs one column '{name}', and has {len(found) or 'none'}. "
            f"Its columns are: {', '.join(map(str, table.columns))}."
        )
    return table.iloc[:, found[0]]


def _text(column: pd.Series, spell: Callable[[str], str]) -> pd.Categorical:
    """Trimmed text, with blanks missing. Only the distinct values are touched, as there may be millions of rows."""
    code, values = pd.factorize(column)
    recode, names = pd.factorize(np.array([spell(str(value).strip()) or None for value in values], dtype=object))
    return pd.Categorical.from_codes(np.append(recode, -1)[code], pd.Index(names))


def _numbers(column: pd.Series) -> pd.Series:
    """Probabilities, also with a decimal comma or a per cent sign. Blanks and NA are missing."""
    if not pd.api.types.is_numeric_dtype(column):
        text = column.astype("string").str.strip().str.replace(",", ".").fillna("")
        numbers = pd.to_numeric(text.str.rstrip("% "), errors="coerce").astype(float)
        odd = numbers.isna() & ~text.str.lower().isin(["", "na", "n/a", "nan", "null"])
        if odd.any():
            raise UserError(f"Row {odd.idxmax()} has '{text[odd].iloc[0]}' under {column.name}, which is not a number.")
        column = numbers.mask(text.str.endswith("%"), numbers / 100).rename(str(column.name))
    outside = (column < -1e-6) | (column > 1 + 1e-6)
    if outside.any():
        raise UserError(
            f"Row {outside.idxmax()} has {column[outside].iloc[0]:g} under {column.name}. It must be from 0 to 1."
        )
    return column


def _labels(tidy: pd.DataFrame) -> pd.DataFrame:
    """One row an image, which must have the same label and group wherever it appears."""
    labels = tidy.drop(columns=[METHOD, RUN, PREDICTION]).drop_duplicates(IMAGE)
    first = pd.Index(labels[IMAGE].cat.codes).get_indexer(pd.Index(tidy[IMAGE].cat.codes))
    for name in (LABEL, GROUP):
        differs = tidy[name].cat.codes.to_numpy() != labels[name].cat.codes.to_numpy()[first]
        if differs.any():
            row = int(differs.argmax())
            raise UserError(
                f"Image '{tidy[IMAGE].iloc[row]}' has the {name} '{labels[name].iloc[first[row]]}' in row "
                f"{labels.index[int(first[row])]} but '{tidy[name].iloc[row]}' in row {tidy.index[int(row)]}. "
                "An image's name must mean the same image in every run."
            )
    return labels
