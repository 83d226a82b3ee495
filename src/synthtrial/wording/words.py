"""Plain words for methods and metrics, and numbers as a reader sees them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from synthtrial.core.columns import LABEL, VALUE
from synthtrial.outputs.methods import METHOD, Method
from synthtrial.outputs.stats import CI_HIGH, CI_LOW, DELTA, METRIC

MISSING = "–"
_SYSTEMS = {
    "best": "best system",
    "pool_vote": "vote of the pool",
    "best_member": "best single member",
    "best_combination": "best selector or ensemble",
    "best_dynamic": "best of DESlib",
}
_SELECTORS = {"best": "best on validation", "mean": "mean of the selectors"}
_VARIANTS = {
    "class_weights": "class weights",
    "oversampling": "oversampled",
    "downsampling": "downsampled",
    "tuned_threshold": "tuned threshold",
    "unverified": "unverified",
    "half_real": "half of the images",
}
_DESLIB = {"knora_u": "KNORA-U", "knora_e": "KNORA-E", "meta_des": "META-DES", "ola": "OLA"}
_METRICS = {"auc": "AUC", "pr_auc": "PR-AUC", "f1": "F1", "ppv": "PPV", "npv": "NPV"}


def method(one: Method) -> str:
    """`real+dcgan+aug` is "real + dcgan, augmented"."""
    if one.selects:
        return f"{selector(one.selector, one.labelling) if one.selector else 'selector'} trained on {source(one)}"
    if one.kind == "member":
        return f"{one.model} alone"
    if one.kind != "arm":
        return _DESLIB[one.selector] if one.selector else _SYSTEMS.get(one.kind, one.kind)
    images = (
        f"{one.generator} only"
        if one.variant == "synthetic_only"
        else " + ".join(filter(None, ["real", one.generator]))
    )
    traits = ["subclasses" * one.subclasses, "augmented" * one.augmented, _VARIANTS.get(one.variant or "")]
    return ", ".join(filter(None, [images, *traits, one.model and f"{one.model} alone"]))


def source(one: Method) -> str:
    """The images that a selector learns from."""
    return {"sas": f"{one.generator} images", "mix": f"real and {one.generator} images"}.get(one.kind, "real images")


def verdict(name: str) -> str:
    return name.replace("_", " ")


def selector(name: str, labelling: str | None = None) -> str:
    said = _SELECTORS.get(name, name.upper() if len(name) == 3 else name.replace("_", " "))
    return f"{said} ({labelling})" if labelling else said


def metric(name: str, label: object = None) -> str:
    """With the class that it is about, if it has one."""
    return _METRICS.get(name, name.replace("_", " ")) + (f" for “{label}”" if isinstance(label, str) else "")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def count(number: float, thing: str, plural: str | None = None) -> str:
    return f"{whole(number)} {thing if round(number) == 1 else plural or thing + 's'}"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def whole(value: float) -> str:
    return MISSING if pd.isna(value) else f"{round(value):,}"


def percent(value: float) -> str:
    return MISSING if pd.isna(value) else f"{value:.1%}"


def decimal(value: float, digits: int = 3) -> str:
    return MISSING if pd.isna(value) else f"{value:z.{digits}f}".replace("-", "−")


def score(value: float, name: str) -> str:
    return decimal(value) if name in ("auc", "pr_auc", "kappa", "brier") else percent(value)


def span(low: float, high: float, name: str) -> str:
    return f"{score(low, name).removesuffix('%')} to {score(high, name).removesuffix('%')}"


def scored(rows: pd.DataFrame) -> list[str]:
    """Each row of metric, value, ci_low and ci_high as "87.1% (80.2 to 91.9)"."""
    cells = rows[[METRIC, VALUE, CI_LOW, CI_HIGH]].to_numpy()
    return [f"{score(value, name)} ({span(low, high, name)})" for name, value, low, high in cells]


def scores(table: pd.DataFrame, method: str, name: str) -> list[tuple[str, str, str]]:
    """From the table of scores: the metric with its class, the value and the interval."""
    rows = table.loc[(table[METHOD] == method) & (table[METRIC] == name), [LABEL, VALUE, CI_LOW, CI_HIGH]]
    return [
        (metric(name, label), score(value, name), span(low, high, name)) for label, value, low, high in rows.to_numpy()
    ]


def wide(rows: pd.DataFrame, keys: list[str], metrics: list[str]) -> pd.DataFrame:
    """A row for each key, and a column of scores with intervals for each metric."""
    rows = pd.concat(rows[rows[METRIC] == metric] for metric in metrics)
    labels = [None] * len(rows) if LABEL in keys else rows[LABEL]
    cells = rows.assign(cell=scored(rows), column=[*map(metric, rows[METRIC], labels, strict=True)])
    table = cells.pivot_table("cell", keys, "column", "first", sort=False).fillna(MISSING).reset_index()
    return table.rename(columns={LABEL: "class"}).rename(columns=capital)


def points(value: float) -> str:
    """A difference in percentage points. One near zero keeps a digit, since its sign may decide the verdict."""
    size = round(abs(100 * value), 6)
    if not size:
        return "0.0"
    digits = f"{size:.1f}" if size >= 0.05 else np.format_float_positional(size, 1, fractional=False)
    return ("+" if value > 0 else "−") + digits


def difference(delta: float, low: float, high: float) -> str:
    """An interval that spans every possible difference is how `stat_test` says that it has none."""
    return f"{points(delta)} ({'no interval' if low <= -1 and high >= 1 else f'{points(low)} to {points(high)}'})"


def differences(rows: pd.DataFrame, columns: tuple[str, ...] = (DELTA, CI_LOW, CI_HIGH)) -> list[str]:
    return [difference(*row) for row in rows[list(columns)].to_numpy()]


def rounded(value: float, *thresholds: float, digits: int = 4) -> float:
    """Few digits, but enough to stay on the same side of each threshold."""
    while any((round(value, digits) < t, round(value, digits) > t) != (value < t, value > t) for t in thresholds):
        digits += 1
    return round(value, digits) + 0.0  # no negative zero


def p_value(value: float) -> str:
    return "< 0.001" if pd.notna(value) and value < 0.001 else decimal(value)
