"""The columns that several stages write. Each other column is named beside its table, in `outputs/`."""

from collections.abc import Iterable

RUN = "run"
IMAGE = "image"
"""A row of an array of images."""
LABEL, SUBCLASS, PREDICTION = "label", "subclass", "prediction"
GROUP = "group"
"""A patient's images, with their copies."""
ROLE, ORDER = "role", "order"
"""train, val, reserve, test or external, and the rank within a class and role."""
SHARED = "shared"
"""It is there if the runs share one split."""
STEP, SERIES, VALUE = CURVE = ["step", "series", "value"]
"""A point of a training curve."""
CONFIDENCE, THRESHOLD, SOURCE = "confidence", "threshold", "source"

CHANCE, TRAIT = "p_", "meta_"
"""What precedes the name of a class, for its probability, and that of a further column of the user's table."""
SITE = f"{TRAIT}site"


def prefixed(prefix: str, names: Iterable[str]) -> list[str]:
    return [prefix + name for name in names]


def unprefixed(prefix: str, columns: Iterable[str]) -> list[str]:
    """The names of those columns that have the prefix."""
    return [column.removeprefix(prefix) for column in columns if column.startswith(prefix)]
