"""Saving each run's best system, and all that it needs, in one folder."""

import shutil
from pathlib import Path
from typing import Any

from synthtrial.core.files import open_images, read_json, write_json
from synthtrial.crop.cropping import fixed_box
from synthtrial.crop.params import CropParams
from synthtrial.data.params import Fit
from synthtrial.model.manifest import Manifest, SavedSelector, SavedSystem
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.inference import load_encoder
from synthtrial.nets.params import Encoder
from synthtrial.nets.weights import load_weights, save_weights


def save_model(
    best: Path, classes: list[str], cropped: Path, crop: CropParams, stored_size: int, fit: Fit, out: Path
) -> Manifest:
    """`best` is the file that `select` writes, and `cropped` the folder that `crop` writes."""
    out.mkdir(parents=True, exist_ok=True)
    segmenter = "segmenter.safetensors" if crop.method == "segment" else None
    if segmenter:
        shutil.copyfile(cropped / segmenter, out / segmenter)
    manifest = Manifest(
        classes=classes,
        channels=open_images(cropped / "images.npy").shape[-1],
        stored_size=stored_size,
        fit=fit,
        size=crop.size,
        box=fixed_box(crop),
        segmenter=segmenter,
        scale=crop.scale,
        systems=[_save_system(run, system, crop.size, out) for run, system in enumerate(read_json(best))],
    )
    write_json(out / "model.json", manifest.model_dump())
    return manifest


def _save_system(run: int, system: dict[str, Any], side: int, out: Path) -> SavedSystem:
    members = {}
    for member in system["members"]:
        members[member["name"]] = f"run{run}-{member['name']}.safetensors"
        state, description = load_weights(Path(member["weights"]))
        if not Classifier.has_backbone(state):
            description["shares"] = _save_encoder(
                Encoder(backbone=description["backbone"], size=description["size"]), side, out
            )
        save_weights(out / members[member["name"]], state, description)
    selector = None
    if chosen := system["selector"]:
        examples = shutil.copyfile(chosen["examples"], out / f"run{run}.selector.safetensors").name
        encoder = _save_encoder(Encoder(**chosen["encoder"]), side, out)
        selector = SavedSelector(name=chosen["name"], seed=chosen["seed"], examples=examples, encoder=encoder)
    return SavedSystem(name=system["system"], members=members, selector=selector)


def _save_encoder(encoder: Encoder, side: int, out: Path) -> str:
    """A frozen backbone is saved once, however many heads and selectors use it, and at full precision."""
    size = encoder.size or side
    name = f"{encoder.backbone.replace(':', '-')}-{size}.safetensors"
    if not (out / name).exists():
        description = {"backbone": encoder.backbone, "size": size}
        save_weights(out / name, load_encoder(encoder, side).state_dict(), description, halve=False)
    return name
