"""Writing a split so that test labels are in one file, which only `stat_test` reads."""

from pathlib import Path

import pandas as pd

from synthtrial.core.files import write_json
from synthtrial.split.roles import Split


def write_split(result: Split, manifest: pd.DataFrame, out: Path) -> None:
    """Write `roles.parquet` (see `core.design`), `test_labels.parquet`, and the classes, columns and summary."""
    roles = result.roles
    if (roles.groupby(["run", "group"])["role"].agg(lambda own: len(set(own) - {"external"})) > 1).any():
        raise AssertionError("A group is on two sides of a split.")
    classes = sorted(roles["label"].unique())
    sealed = roles["role"].isin(["test", "external"])
    index = roles["label"].map(classes.index).mask(sealed, -1)
    # The rank within a class would give a test image's label away.
    visible = roles.assign(label=index, order=roles["order"].mask(sealed, 0))
    out.mkdir(parents=True, exist_ok=True)
    visible.sort_values(["run", "image"]).to_parquet(out / "roles.parquet", index=False)
    extras = [name for name in manifest.columns if name.startswith("meta_")]
    tested = manifest[manifest["image"].isin(roles.loc[sealed, "image"])]
    tested[["image", "label", "group", *extras]].to_parquet(out / "test_labels.parquet", index=False)
    write_json(out / "classes.json", classes)
    write_json(out / "columns.json", [name.removeprefix("meta_") for name in extras])
    counts = roles.groupby(["run", "role", "label"]).agg(images=("image", "size"), groups=("group", "nunique"))
    summary = {
        "scheme": result.scheme,
        "images": len(manifest),
        "unused": (len(manifest) - roles.groupby("run").size()).tolist(),
        "counts": counts.reset_index().to_dict("records"),
        "notes": result.notes,
    }
    write_json(out / "summary.json", summary)
