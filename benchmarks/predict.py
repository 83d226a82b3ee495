"""How fast `synthtrial predict` is, against a plain PyTorch loop over the same files and model.

    python benchmarks/predict.py [MODEL [FOLDER]] [--images 100] [--large 64] [--rounds 3] [--runs 3]

Targets: three times as fast with start-up, and one image in under 3 s.
The loop is float32, with a DataLoader, Pillow and torchvision's transforms on all cores.
It runs every network on every view, and a frozen backbone once for all its heads. Each side has a process of its own,
and is timed from the list of files to the probabilities; imports and loading are given apart. Without MODEL, the
networks like the recipe's get random weights. Without FOLDER, the files are drawn, as small PNGs and as large JPEGs.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

MEMBERS = {
    "vit": ("vit_tiny_patch16_224", 96, 0.07),
    "dinov2": ("vit_small_patch14_dinov2", 98, 0.5),
    "cnn": ("resnet18", 96, 0.07),
}
"""As in the default recipe: the backbone, its size, and the share of its weights that training leaves alone."""

Predictor = Callable[[list[Path]], np.ndarray]


def write_model(folder: Path, runs: int) -> Path:
    import torch

    from synthtrial.core.files import write_json
    from synthtrial.model import unusual
    from synthtrial.model.manifest import Manifest, SavedReference, SavedSystem
    from synthtrial.nets.backbones import Backbone
    from synthtrial.nets.classifier import Classifier
    from synthtrial.nets.fitting import unfreeze
    from synthtrial.nets.params import Encoder

    torch.manual_seed(0)
    for name, (backbone, size, freeze) in MEMBERS.items():
        member = Classifier(body := Backbone(backbone, size, pretrained=False), body.width, [0, 1])
        for run in range(runs):
            for weights in unfreeze(member, freeze):  # as if trained
                weights.data += 0.002 * torch.randn_like(weights)
            torch.nn.init.normal_(member.head.weight, std=0.05)
            member.save(folder / f"{name}{run}.safetensors", Encoder(backbone=backbone, size=size), (0, 4))
    noise = np.random.default_rng(0).integers(0, 256, (16, 96, 96, 3), np.uint8)
    unusual.describe(folder, folder / "vit0.safetensors", None, noise)
    unusual.fit_reference(folder, *np.split(np.load(folder / unusual.DESCRIPTORS), 2))
    reference = SavedReference(member="vit", statistics="reference.safetensors")
    files = [{name: f"{name}{run}.safetensors" for name in MEMBERS} for run in range(runs)]
    systems = [SavedSystem(name="vote", members=own, selector=None, reference=reference) for own in files]
    reading = {"channels": 3, "stored_size": 96, "fit": "stretch", "size": 96, "box": (0, 0, 1, 1), "scale": 1}
    manifest = Manifest(classes=["a", "b"], segmenter=None, unusual_above=1, systems=systems, **reading)
    write_json(folder / "model.json", manifest.model_dump())
    return folder


def write_images(folder: Path, count: int, size: tuple[int, int], suffix: str) -> list[Path]:
    from synthtrial.data.finding.phantom import draw

    folder.mkdir()
    files = [folder / f"{number}{suffix}" for number in range(count)]
    for file, image in zip(files, draw(4, 256, 0).images, strict=False):
        noisy = np.asarray(Image.fromarray(image).resize(size)) + np.random.default_rng(0).normal(
            0, 2, (*size[::-1], 1)
        )
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file, quality=90)
    for number, file in enumerate(files[8:]):
        file.hardlink_to(files[number % 8])
    return files


def ours(model: Path) -> Predictor:
    from synthtrial.compute import hardware
    from synthtrial.model.loaded import Model

    hardware.configure(hardware.threads())  # as the command does
    loaded = Model(model)
    return lambda files: loaded.predict(files)[[f"p_{name}" for name in loaded.classes]].to_numpy()


def plain(model: Path) -> Predictor:
    import torch
    from torchvision import transforms

    from synthtrial.compute import hardware
    from synthtrial.model.loaded import Model
    from synthtrial.model.systems import features_of

    hardware.has_bf16, torch.channels_last = lambda: False, torch.contiguous_format  # the networks as they are
    loaded = Model(model)
    saved, device = loaded.manifest, hardware.device()
    if saved.segmenter or saved.fit != "stretch" or any(system.selector for system in loaded.systems):
        raise SystemExit("The plain loop has no segmenter, padding or selector. Name another model.")
    resize = transforms.Resize((round(saved.size / (1 - 2 * saved.box[0])),) * 2, transforms.InterpolationMode.BICUBIC)
    transform = transforms.Compose([resize, transforms.CenterCrop(saved.size), transforms.ToTensor()])

    class Files(torch.utils.data.Dataset):
        def __init__(self, files: list[Path]) -> None:
            self.files = files

        def __len__(self) -> int:
            return len(self.files)

        def __getitem__(self, index: int) -> torch.Tensor:
            return transform(Image.open(self.files[index]).convert("L" if saved.channels == 1 else "RGB"))

    def answer(images: torch.Tensor) -> np.ndarray:
        features = features_of(images)
        runs = [np.stack([one.answer(features).cpu() for one in system.members.values()]) for system in loaded.systems]
        return np.mean([system.combine(own, None) for system, own in zip(loaded.systems, runs, strict=True)], 0)

    @torch.inference_mode()
    def predict(files: list[Path]) -> np.ndarray:
        workers = hardware.workers() * hardware.threads()
        loader = torch.utils.data.DataLoader(Files(files), 32, num_workers=workers, multiprocessing_context="fork")
        return np.concatenate([answer(batch.to(device)) for batch in loader])

    return predict


def measure(load: Callable[[Path], Predictor], model: Path, sets: dict[str, list[Path]], rounds: int) -> tuple:
    """Seconds to start and, for each set, the best wall seconds, the best CPU seconds and the probabilities."""
    start = time.perf_counter()
    predict = load(model)
    startup, results = time.perf_counter() - start, {}
    for name, files in sets.items():
        times = []
        for _ in range(rounds):
            wall, cpu = time.perf_counter(), sum(os.times()[:4])
            chances = predict(files)
            times.append((time.perf_counter() - wall, sum(os.times()[:4]) - cpu))
        results[name] = (*np.min(times, 0), chances)
    return startup, results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?", type=Path)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--images", type=int, default=100, help="small PNGs, or the most files to take from FOLDER")
    parser.add_argument("--large", type=int, default=64, help="JPEGs of six megapixels; 0 skips them")
    parser.add_argument("--rounds", type=int, default=3, help="the best of these counts")
    parser.add_argument("--runs", type=int, default=3, help="runs of the model that is made without MODEL")
    options = parser.parse_args()
    print(f"load before: {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if options.folder:
            from synthtrial.data.finding.walk import walk

            sets = {"files": list(walk(options.folder).images.values())[: options.images]}
        else:
            sets = {"small PNGs": write_images(scratch / "small", options.images, (224, 224), ".png")}
            sets["large JPEGs"] = write_images(scratch / "large", options.large, (3000, 2000), ".jpg")
        sets, model, sides = (
            {key: files for key, files in sets.items() if files},
            options.model or write_model(scratch, options.runs),
            [],
        )
        for load in (plain, ours):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                sides.append(fresh.submit(measure, load, model, sets, options.rounds).result())
        one = [model, next(iter(sets.values()))[0], "--out", scratch / "one.csv"]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "synthtrial", "predict", *one], check=True, capture_output=True)
        print(f"the command, for one image: {time.perf_counter() - start:.1f} s")
    (their_start, theirs), (our_start, own) = sides
    for key, files in sets.items():
        (slow, slow_cpu, expected), (fast, fast_cpu, found) = theirs[key], own[key]
        print(
            f"{len(files):,} {key}: plain {len(files) / slow:.1f} a second, synthtrial {len(files) / fast:.1f}; "
            f"{slow / fast:.2f}x, {slow_cpu / fast_cpu:.2f}x in CPU time, "
            f"{(slow + their_start) / (fast + our_start):.2f}x with start-up; "
            f"probabilities differ by {np.abs(found - expected).mean():.4f} on average"
        )
    print(f"start-up: plain {their_start:.1f} s, synthtrial {our_start:.1f} s; load after: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
