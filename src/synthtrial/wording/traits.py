"""Age, sex and site, where the user's table has them, as levels that a paper would print."""

import re

import pandas as pd

from synthtrial.core.columns import TRAIT, unprefixed

MISSING = "(missing)"
_NAMES = {"age": r"(patient)?age(years?|approx)?", "sex": r"(patient)?(sex|gender)", "site": "site"}
_AGES = {"under 18": 18, "18 to 39": 40, "40 to 59": 60, "60 to 79": 80, "80 or over": 131}
_MOST_LEVELS = 20


def _is(trait: str, column: str) -> bool:
    return bool(re.fullmatch(_NAMES[trait], re.sub(r"[\W_]", "", column.lower())))


def columns(table: pd.DataFrame) -> list[str]:
    """Those of the three that the table has in few levels, without their `meta_`."""
    names = unprefixed(TRAIT, table.columns)
    found = [name for trait in _NAMES for name in names if _is(trait, name)]
    return [name for name in found if len(levels(table, name).categories) <= _MOST_LEVELS]


def years(table: pd.DataFrame, column: str) -> pd.Series | None:
    """If the column holds ages, as numbers or as DICOM's `045Y`."""
    if not _is("age", column):
        return None
    text = table[TRAIT + column].fillna("").astype(str)
    ages = pd.to_numeric(text.str.removesuffix("Y"), errors="coerce")
    return ages.where(ages.between(0, 130)) if ages.count() > (text != "").sum() / 2 else None


def levels(table: pd.DataFrame, column: str) -> pd.Categorical:
    """Each row's level, in order, with ages in bands."""
    if (ages := years(table, column)) is not None:
        found = pd.Categorical(pd.cut(ages, [0, *_AGES.values()], right=False, labels=[*_AGES]))
    else:
        values = table[TRAIT + column].astype(object)
        found = pd.Categorical(values.where(~values.isin(["", MISSING])))
    return found.add_categories([MISSING]).fillna(MISSING).remove_unused_categories()
