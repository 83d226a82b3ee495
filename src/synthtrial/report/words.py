"""Plain words for methods and metrics, and numbers as the report writes them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

MISSING = "–"
VERDICTS = {"helps": "helps", "harms": "harms", "no_difference": "no difference", "inconclusive": "inconclusive"}
_SYSTEMS = {
    "best": "best system",
    "pool_vote": "vote of the pool",
    "best_member": "best single member",
    "best_combination": "best selector or ensemble",
    "best_dynamic": "best of DESlib",
    "des:knora_u": "KNORA-U",
    "des:knora_e": "KNORA-E",
    "des:meta_des": "META-DES",
    "des:ola": "OLA",
}
_SELECTORS = {"best": "best on validation", "mean": "mean of the selectors"}
_TRAITS = {
    "sub": "subclasses",
    "aug": "augmented",
    "class_weights": "class weights",
    "oversampling": "oversampled",
    "downsampling": "downsampled",
    "tuned_threshold": "tuned threshold",
    "unverified": "unverified",
}
_METRICS = {"auc": "AUC", "pr_auc": "PR-AUC", "f1": "F1", "ppv": "PPV", "npv": "NPV"}


def method(name: str) -> str:
    """`real+dcgan+aug` is "real + dcgan, augmented"."""
    if name in _SYSTEMS:
        return _SYSTEMS[name]
    if "@" in name:
        arm, model = name.split("@")
        return f"{method(arm)}, {model} alone"
    kind, *rest = name.split(":")
    if kind == "member":
        return f"{rest[0]} alone"
    if kind in ("ras", "sas", "mix"):
        images = source(kind if kind == "ras" else f"{kind}:{rest.pop(0)}")
        return f"{selector(*rest) if rest else 'selector'} trained on {images}"
    parts = name.split("+")
    images = " + ".join(part for part in parts if part not in _TRAITS)
    if parts[-1] == "synthetic_only":
        images = f"{parts[1]} only"
    return ", ".join([images, *(_TRAITS[part] for part in parts if part in _TRAITS)])


def source(name: str) -> str:
    """The images that members are judged on, or that selectors learn from."""
    kind, _, generator = name.partition(":")
    return f"{({'ras': 'real', 'sas': generator, 'mix': f'real and {generator}'}).get(kind, kind)} images"


def selector(name: str, labelling: str = "") -> str:
    said = _SELECTORS.get(name, name.upper() if len(name) == 3 else name.replace("_", " "))
    return f"{said} ({labelling})" if labelling else said


def metric(name: str) -> str:
    return _METRICS.get(name, name.replace("_", " "))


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
    return decimal(value) if name in ("auc", "pr_auc", "kappa") else percent(value)


def span(low: float, high: float, name: str) -> str:
    return f"{score(low, name).removesuffix('%')} to {score(high, name).removesuffix('%')}"


def scored(rows: pd.DataFrame) -> list[str]:
    """Each row of metric, value, ci_low and ci_high as "87.1% (80.2 to 91.9)"."""
    cells = rows[["metric", "value", "ci_low", "ci_high"]].to_numpy()
    return [f"{score(value, name)} ({span(low, high, name)})" for name, value, low, high in cells]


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


def p_value(value: float) -> str:
    return "< 0.001" if pd.notna(value) and value < 0.001 else decimal(value)
