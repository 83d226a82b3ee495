"""Choosing a new study's parameters: defaults, then a named study or the default recipe, then the data."""

from functools import partial, reduce
from itertools import starmap
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from synthtrial.core import params as files
from synthtrial.core.errors import UserError, nearest
from synthtrial.data.params import PHANTOM
from synthtrial.data.survey import Survey
from synthtrial.gen.params import check_for_volumes
from synthtrial.study.params import Params

FOLDER = Path(__file__).with_name("studies")
Tree = dict[str, Any]


def load_study(name: str) -> Tree:
    """A file with a title and params, in which the value `drop` removes a key.

    It may also have source (its usual data), extends (another study), data (what differs on a public set or the
    phantom, by its name) and paper (what differs at the paper's size).
    """
    known = sorted(path.stem for path in FOLDER.glob("*.yaml"))
    if name not in known:
        raise UserError(f"There is no study '{name}'; did you mean '{nearest(name, known)}'? All: {', '.join(known)}.")
    study = files.load(FOLDER / f"{name}.yaml")
    return merge(load_study(study["extends"]), study, drop=False) if "extends" in study else study


def choose(study: Tree, seen: Survey | None, changes: Tree, *, paper: bool = False) -> Params:
    if paper and "paper" not in study:
        raise UserError("--paper needs a study that follows a paper. See docs/studies.md.")
    layers: list[Tree] = [Params().model_dump()]
    for size in [study, *([study["paper"]] if paper else [])]:
        layers += [size["params"], size.get("data", {}).get(seen.public if seen else PHANTOM, {})]
    if seen:
        layers += [_for_masks(seen), {"data": seen.values}]
    params = files.validate(reduce(merge, [*layers, changes]), Params)
    if seen and seen.volumes:
        check_for_volumes({name: options.method for name, options in params.gen.generators.items()})
    return params


def parse_changes(changes: list[str]) -> Tree:
    """`["gen.count=50"]` as `{"gen": {"count": 50}}`."""
    return reduce(partial(merge, drop=False), starmap(nest, parse_settings(changes).items()), {})


def parse_settings(changes: list[str]) -> Tree:
    """`["gen.count=50"]` as `{"gen.count": 50}`."""
    settings = {}
    for change in changes:
        key, equals, text = change.partition("=")
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, such as gen.seed_size=50, and '{change}' has no value.")
        settings[key] = parse_value(key, text)
    return settings


def parse_value(key: str, text: str) -> Any:
    try:
        return YAML(typ="safe").load(text)
    except YAMLError:
        raise UserError(f"The value of {key}, {text}, is not YAML. Put text in quotes.") from None


def nest(key: str, value: object) -> Tree:
    first, _, rest = key.partition(".")
    return {first: nest(rest, value) if rest else value}


def _for_masks(seen: Survey) -> Tree:
    """Masks say where to look, and a crop needs more pixels than the image that it is cut from would get."""
    return {"data": {"size": 512, "fit": "pad"}, "crop": {"method": "segment"}} if seen.has_masks else {}


def merge(base: Tree, changes: Tree, *, drop: bool = True) -> Tree:
    """`base` with `changes` laid over it. With `drop`, the value "drop" removes its key."""
    merged = dict(base)
    for key, value in changes.items():
        inner = merged.get(key)
        if drop and value == "drop":
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = merge(inner if isinstance(inner, dict) else {}, value, drop=drop)
        else:
            merged[key] = value
    return merged
