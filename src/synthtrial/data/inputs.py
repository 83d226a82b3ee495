from pathlib import Path

from synthtrial.data.params import DataParams


def find_inputs(params: DataParams) -> dict[str, Path | None]:
    keys = ("source", "labels", "images", "external", "masks", "exclude")
    values = {key: getattr(params, key, None) for key in keys}
    return {key: Path(v) if v and v != "phantom" and Path(v).exists() else None for key, v in values.items()}
