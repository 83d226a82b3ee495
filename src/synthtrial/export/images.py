"""Fresh synthetic images as class folders, each marked as synthetic, with a table of where they come from."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from synthtrial.core.columns import LABEL
from synthtrial.core.files import are_volumes, write_csv
from synthtrial.data.auditing.dump import unique_name
from synthtrial.data.decoding.scans import write_volume
from synthtrial.export.drawing import Drawer
from synthtrial.model.inputs import require_empty
from synthtrial.outputs.generate import PARENT_A, PARENT_B, SOFT, WEIGHT
from synthtrial.outputs.verify import SIMILARITY


def export_images(drawer: Drawer, count: int, seed: int, out: Path) -> int:
    """Write `count` images a class or, if that fails, nothing. Returns the number of copies left out."""
    require_empty(out)
    out.mkdir(parents=True, exist_ok=True)
    taken, method = {"provenance.csv"}, drawer.options.method
    folders = [unique_name(name, taken) for name in drawer.classes]
    numbers = [itertools.count() for _ in folders]
    mark, note = PngInfo(), f"Synthetic image, made by synthtrial's {method} generator. Not of a patient."
    mark.add_text("Description", note)
    tables, copies = [], 0
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out) as name:
        for folder in folders:
            Path(name, folder).mkdir()
        for part in drawer.rounds(count, seed):
            labels = part.table[LABEL].to_numpy()
            suffix = "nii.gz" if are_volumes(part.images) else "png"
            paths = [f"{folders[label]}/synthetic-{next(numbers[label]):05}.{suffix}" for label in labels]
            for path, image in zip(paths, part.images, strict=True):
                if are_volumes(part.images):
                    write_volume(Path(name, path), image, note)
                else:
                    Image.fromarray(image.squeeze()).save(Path(name, path), pnginfo=mark)
            tables.append(part.table.assign(path=paths, **{LABEL: np.take(drawer.classes, labels)}, generator=method))
            copies += part.copies
        columns = ["path", LABEL, "generator", PARENT_A, PARENT_B, WEIGHT, SIMILARITY]
        columns += [str(column) for column in tables[0] if str(column).startswith(SOFT)]
        write_csv(Path(name, "provenance.csv"), pd.concat(tables).sort_values(LABEL, kind="stable")[columns])
        for finished in list(Path(name).iterdir()):
            finished.rename(out / finished.name)
    return copies
