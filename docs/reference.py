"""Writes docs/parameters.md and the repository's own params.yaml from the parameter classes: `make params`."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from synthtrial.gen.registry import GENERATORS
from synthtrial.nets.params import ModelParams
from synthtrial.study import presets
from synthtrial.study.params import Params
from synthtrial.study.writing import describe, write_params

OPENING = """\
# Parameters

Every key of `params.yaml`, with the value that it has when it is left out. `synthtrial init` may write other values,
which suit your data. [Changing parameters](studies.md#changing-parameters) shows how to set a key.

<!-- Written by `make params` from the parameter classes. Edit those, not this page. -->
"""
NAMED = {"gen.generators": "generators", "train.models": "models", "train.pool": "models"}


def rows(kind: type[BaseModel], defaults: BaseModel | None = None, prefix: str = "") -> Iterator[tuple[str, str, str]]:
    for key, field in kind.model_fields.items():
        name, value, said = prefix + key, getattr(defaults, key, field.default), describe(kind, key)
        if name == "verify.recipe":
            own = value.model_dump(exclude_unset=True)
            yield name, code(own), f"{said}; it has the keys and other defaults of `train.recipe`"
        elif name in NAMED:
            yield name, ", ".join(f"`{entry}`" for entry in value), f"{said}; see [{NAMED[name]}](#{NAMED[name]})"
        elif isinstance(value, BaseModel):
            yield from rows(type(value), value, f"{name}.")
        else:
            yield name, "required" if field.is_required() else code(value), said


def code(value: object) -> str:
    return "`" + json.dumps(value, ensure_ascii=False).replace('"', "") + "`"


def table(title: str, found: list[tuple[str, str, str]], opening: str = "") -> str:
    lines = (" | ".join(cell.replace("|", r"\|") for cell in (f"`{key}`", *rest)) for key, *rest in found)
    body = "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *(f"| {line} |" for line in lines)])
    return "\n\n".join(filter(None, [title, opening, body])) + "\n"


def page() -> str:
    every = list(rows(Params, Params()))
    parts = [OPENING, table("## The whole study", [row for row in every if "." not in row[0]])]
    for section in Params.model_fields:
        if found := [row for row in every if row[0].startswith(f"{section}.")]:
            parts.append(table(f"## {section}", found, describe(Params, section).capitalize() + "."))
    parts.append(table("## Models", list(rows(ModelParams)), "Under `train.models.NAME` or `train.pool.NAME`."))
    parts.append(
        "## Generators\n\nUnder `gen.generators.NAME`, beside `method`. [Generators](generators.md) has more.\n"
    )
    for method, generator in GENERATORS.items():
        parts.append(table(f"### {method}", [row for row in rows(generator.options_type) if row[0] != "method"]))
    return "\n".join(parts)


def write(root: Path) -> None:
    (root / "docs/parameters.md").write_text(page(), encoding="utf-8")
    study = presets.load_study("phantom")
    (root / "params.yaml").unlink(missing_ok=True)
    write_params(presets.choose(study, None, {}), root / "params.yaml", study["title"])


if __name__ == "__main__":
    write(Path(__file__).parents[1])
