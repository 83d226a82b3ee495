"""Save the best system, with its cropper and a model card, so that it loads anywhere."""

from pathlib import Path

import pandas as pd

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.files import read_json
from synthtrial.core.stage import run_stage
from synthtrial.crop.params import CropParams
from synthtrial.data.decoding.params import Decoding, Scaling
from synthtrial.model.card import model_card
from synthtrial.model.params import ShipParams
from synthtrial.model.saving import save_model


def main() -> None:
    out, design = Path("models/best"), Design.load(Path("data/split"))
    audit, split, verdict = map(
        read_json, map(Path, ("data/fetch/audit.json", "data/split/summary.json", "data/stats/verdict.json"))
    )
    decoding, positive = params.read_fields("data", Decoding), verdict["positive"]
    scaling = Scaling(**audit.get("scaling", {"window": decoding.window}))
    settings = params.read("crop", CropParams), decoding, scaling, params.read("ship", ShipParams)
    manifest = save_model(design, Path("data/select"), Path("data/crop"), *settings, positive, out)
    scores = pd.read_parquet("data/stats/scores.parquet")
    card = model_card(manifest, audit, split["scheme"], scores, verdict["alpha"], positive)
    (out / "README.md").write_text(card, encoding="utf-8")


if __name__ == "__main__":
    run_stage(main)
