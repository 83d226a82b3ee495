"""Choosing a new study's parameters: defaults, then a named study or what suits the machine, then the data."""

from functools import partial, reduce
from itertools import starmap
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from synthtrial.core import params as files
from synthtrial.core.errors import UserError, nearest
from synthtrial.data.survey import Survey
from synthtrial.study.params import Params

FOLDER = Path(__file__).with_name("studies")
Tree = dict[str, Any]


def load_study(name: str) -> Tree:
    """A file with a title and params, in which the value `drop` removes a key.

    It may also have source (its usual data), extends (another study), data (what differs on a public set, by the
    set's name) and paper (what differs at the paper's size).
    """
    known = sorted(path.stem for path in FOLDER.glob("*.yaml"))
    if name not in known:
        raise UserError(f"There is no study '{name}'; did you mean '{nearest(name, known)}'? All: {', '.join(known)}.")
    study = files.load(FOLDER / f"{name}.yaml")
    return merge(load_study(study["extends"]), study, drop=False) if "extends" in study else study


def choose(study: Tree | None, seen: Survey | None, changes: Tree, *, paper: bool, gpu: bool) -> Params:
    if paper and "paper" not in (study or {}):
        raise UserError("--paper needs a study that follows a paper. See docs/studies.md.")
    layers: list[Tree] = [Params().model_dump()]
    if study is None:
        layers.append(_for_budget(seen, gpu) if seen else {})
    else:
        for size in [study, *([study["paper"]] if paper else [])]:
            layers += [size["params"], size.get("data", {}).get(seen.public if seen else None, {})]
    if seen:
        layers += [_for_masks(seen), {"data": seen.values}]
    return files.validate(reduce(merge, [*layers, changes]), Params)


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


def _for_budget(seen: Survey, gpu: bool) -> Tree:
    side = min(224 if gpu else 96, max(64, seen.side))
    batch = 32 if gpu else 16
    four_epochs = round(4 * 0.65 * sum(seen.classes.values()) / batch, -1)
    steps = int(min(max(four_epochs, 400), 2000) if gpu else min(max(four_epochs, 120), 400))
    gan = {"size": 128 if side >= 128 else 64, "width": 512, "steps": 4000, "batch": 32} if gpu else {}
    return {
        "data": {"size": side},
        "crop": {"size": side},
        "gen": {"generators": {"dcgan": gan}},
        "train": {"recipe": {"steps": steps, "batch": batch}},
    }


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
