"""Save the best system, with its cropper and a model card, so that it loads anywhere."""

from pathlib import Path

from synthtrial.core import params
from synthtrial.core.files import read_json
from synthtrial.core.stage import run_stage
from synthtrial.crop.params import CropParams
from synthtrial.data.params import Fit
from synthtrial.model.card import model_card
from synthtrial.model.saving import save_model


def main() -> None:
    out, classes = Path("models/best"), read_json(Path("data/split/classes.json"))
    reading = params.read("crop", CropParams), params.read("data.size", int), params.read("data.fit", Fit)
    manifest = save_model(Path("data/select/best.json"), classes, Path("data/crop"), *reading, out)
    audit, split, verdict = map(
        read_json, map(Path, ("data/fetch/audit.json", "data/split/summary.json", "metrics/verdict.json"))
    )
    (out / "README.md").write_text(model_card(manifest, audit, split["scheme"], verdict["best"]), encoding="utf-8")


if __name__ == "__main__":
    run_stage(main)
