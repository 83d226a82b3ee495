"""The points of a sweep."""

import itertools
from functools import reduce
from typing import Any

from synthtrial.core import params as files
from synthtrial.core.errors import UserError
from synthtrial.study.params import Params
from synthtrial.study.presets import merge, nest, parse_value

Point = dict[str, Any]
"""Dotted keys and their values."""


def grid(axes: list[str], fixed: Point, base: dict[str, Any]) -> list[Point]:
    """Every combination of `KEY=A,B,C`, each checked against the study's parameters before any is run."""
    values: dict[str, list[Any]] = {}
    for axis in axes:
        key, _, text = axis.partition("=")
        values[key] = parse_value(key, f"[{text}]")
        if not values[key]:
            raise UserError(f"A sweep takes KEY=A,B,C, such as gen.seed_size=10,50, and '{axis}' has no values.")
    points = [dict(zip(values, chosen, strict=True)) for chosen in itertools.product(*values.values())]
    for point in points:
        files.validate(applied(fixed | point, base), Params)
    return points


def applied(point: Point, base: dict[str, Any]) -> dict[str, Any]:
    """The content of `params.yaml` at a point."""
    return reduce(merge, itertools.starmap(nest, point.items()), base)


def label(value: object) -> str:
    return (" + ".join(map(str, value)) or "none") if isinstance(value, list) else str(value)
