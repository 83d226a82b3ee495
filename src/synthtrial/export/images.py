"""Fresh synthetic images as class folders, each marked as synthetic, with copies of real images left out."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from synthtrial.compute.rows import Rows
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError
from synthtrial.core.files import open_images, write_csv
from synthtrial.core.seeds import seed_for
from synthtrial.data.dump import unique_name
from synthtrial.gen.base import Options
from synthtrial.gen.quota import quota
from synthtrial.gen.units import draw_all, units_of
from synthtrial.quality.copies import find_copies

DRAWS = (2, 8)
"""Candidates for each wanted image: at the first try, and at the second if too many were copies."""


def export_images(design: Design, images: Path, options: Options, made: Path, count: int, seed: int, out: Path) -> int:
    """Write `count` images a class from the first run's generator in `made`. Returns the number of copies left out."""
    real = pd.read_parquet(made / "real.parquet").query("run == 0")
    seeds = real[real["seen"]]
    drawn = pd.read_parquet(made / "candidates.parquet").query("run == 0")
    if lacking := [name for label, name in enumerate(design.classes) if label not in set(drawn["label"])]:
        raise UserError(
            f"The study fitted no generator for {', '.join(lacking)}. Set gen.count to a number and run it."
        )
    sizes = np.bincount(seeds.loc[seeds["subclass"].isin(drawn["subclass"]), "subclass"], minlength=len(design.parents))
    units = units_of(options, seeds, (quota(sizes, design.parents, count) + 1) * (sizes > 0))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for draws in DRAWS:
            sources = [unit.seed_set(images) for unit in units]
            draw_all(design, units, sources, options, made, draws, seed_for(seed, "export"), scratch)
            table = pd.read_parquet(scratch / "candidates.parquet")
            searched = Rows.whole(scratch / "images.npy"), Rows.of(images, seeds), Rows.of(images, real[~real["seen"]])
            table = table.join(find_copies(*searched, seeds["group"].to_numpy()).nearest[["similarity", "copy"]])
            in_turn = table.iloc[
                np.argsort(table["draw"] / table["wanted"], kind="stable")
            ]  # subclasses keep their shares
            chosen = in_turn[~in_turn["copy"]].groupby("label").head(count)
            if len(chosen) == count * len(design.classes):
                _write(design, chosen.sort_values("image"), scratch / "images.npy", options.method, out)
                return int(table["copy"].sum())
    raise UserError(
        f"{table['copy'].mean():.0%} of this generator's images are flagged as copies of real ones, which leaves fewer "
        f"than {count} a class. Nothing was written. Use another generator, or a smaller --count."
    )


def _write(design: Design, chosen: pd.DataFrame, drawn: Path, method: str, out: Path) -> None:
    taken = {"provenance.csv"}
    folders = [unique_name(name, taken) for name in design.classes]
    mark = PngInfo()
    mark.add_text("Description", f"Synthetic image, made by synthtrial's {method} generator. Not of a patient.")
    numbers = chosen.groupby("label").cumcount()
    paths = [
        f"{folders[label]}/synthetic-{number:05}.png" for label, number in zip(chosen["label"], numbers, strict=True)
    ]
    images = open_images(drawn)
    for path, row in zip(paths, chosen["image"], strict=True):
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[row].squeeze()).save(out / path, pnginfo=mark)
    origin = chosen[["parent_a", "parent_b", "weight", "similarity"]].reset_index(drop=True)
    names = pd.DataFrame({"path": paths, "label": np.take(design.classes, chosen["label"]), "generator": method})
    write_csv(out / "provenance.csv", names.join(origin))
