"""The `fetch` stage."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from synthtrial.core.cache import cache_dir
from synthtrial.core.files import write_json
from synthtrial.data.params import DataParams
from synthtrial.data.phantom import draw


def fetch(params: DataParams, out: Path, metrics: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    side = params.size
    if params.source == "phantom":
        study, extra = draw(params.phantom_patients, side, 0), draw(40, side, 1)
        (out / "mask_set").mkdir(exist_ok=True)
        np.save(out / "mask_set/images.npy", extra.images)
        np.save(out / "mask_set/masks.npy", extra.masks)
        np.save(out / "masks.npy", study.masks)
        images, labels, keys = study.images, study.labels, study.patients
        origins, given = [f"drawn-{i}" for i in range(len(labels))], [""] * len(labels)
    else:
        root = Path(params.source)
        if root.is_file():
            root = cache_dir() / "downloads" / root.stem
            shutil.unpack_archive(params.source, root)
        files = sorted(p for p in root.rglob("*") if p.suffix.lower() in (".png", ".jpg", ".jpeg"))
        images = np.stack([np.asarray(Image.open(p).convert("RGB").resize((side, side))) for p in files])
        if (images == images[..., :1]).all():
            images = images[..., :1]
        origins, labels = [p.relative_to(root).as_posix() for p in files], [p.parent.name for p in files]
        given = [next((s for s in ("train", "val", "test") if s in o.split("/")), "") for o in origins]
        keys = [m[0] if (m := re.search(params.patient_pattern or ".+", o)) else o for o in origins]
    np.save(out / "images.npy", images)
    table = pd.DataFrame({"image": range(len(labels)), "label": labels, "group": pd.factorize(pd.Series(keys))[0]})
    table = table.assign(
        given=given, leaked=False, has_mask=params.source == "phantom", origin=origins, width=side, height=side
    )
    table.to_parquet(out / "manifest.parquet")
    counts = {"images": len(table), "groups": int(table.group.nunique()), "duplicates": 0}
    classes = {name: labels.count(name) for name in sorted(set(labels))}
    write_json(out / "audit.json", {**counts, "classes": classes, "problems": [], "drawn": params.source == "phantom"})
    write_json(metrics, counts)
