"""Writing `params.yaml`, with a comment on every key."""

from pathlib import Path

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from synthtrial.study.params import Params


def write_params(params: Params, path: Path, title: str = "") -> None:
    """Write a new file under a title or, in an existing one, add the keys that it lacks and keep the rest."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    tree = yaml.load(path) if path.exists() else CommentedMap()
    _complete(tree, params)
    if title:
        tree.yaml_set_start_comment(title)
    yaml.dump(tree, path)


def _complete(tree: CommentedMap, section: BaseModel | dict[str, BaseModel]) -> None:
    for key, value in dict(section).items():
        named = isinstance(value, dict) and any(isinstance(item, BaseModel) for item in value.values())
        nested = isinstance(value, BaseModel) or named
        if key not in tree:
            tree[key] = CommentedMap() if nested else _on_one_line(value)
            said = (
                type(section).model_fields[key].description if isinstance(section, BaseModel) else "its name in results"
            )
            said = said or ""
            tree.yaml_add_eol_comment(said[0].lower() + said[1:] if said[1:2].islower() else said, key, column=36)
            if nested and isinstance(section, Params):
                tree.yaml_set_comment_before_after_key(key, before="\n")
        if nested:
            _complete(tree[key], value)


def _on_one_line(value: object) -> object:
    if not isinstance(value, list | dict):
        return value
    flowing = CommentedSeq(value) if isinstance(value, list) else CommentedMap(value)
    flowing.fa.set_flow_style()
    return flowing
