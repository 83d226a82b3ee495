"""How reading scales with the number of images, and how fast large JPEGs load against torchvision.

    python benchmarks/reading.py [--images 50000] [--large 48]

Targets: ten times the images take at most about 11 times as long, in under 2 GB; large JPEGs load at least twice as
fast. The full size needs 6 GB of temporary disk space.
"""

import argparse
import contextlib
import io
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from synthtrial.data.finding.phantom import draw

SIDE = 128
COPY_EVERY = 100


def write_look_alikes(folder: Path, images: int) -> None:
    """One anatomy with differences on top, as the copy search meets it, and of one image in 100 a copy that is
    trimmed, turned or mirrored, and resized."""
    rng = np.random.default_rng(0)
    anatomy = np.asarray(Image.fromarray(draw(1, SIDE, 0).images[0]).resize((32, 32)), np.float32)
    for label in "ab":
        (folder / label).mkdir(parents=True)
    for number in range(images):
        path = folder / "ab"[number // 2 % 2] / f"{number:06d}.jpg"
        if number % COPY_EVERY != 1:
            image = Image.fromarray((anatomy + rng.normal(0, 12, (32, 32, 1))).clip(0, 255).astype(np.uint8))
            image = image.resize((160, 160), Image.Resampling.BILINEAR)
            image.save(path, quality=90)
        else:
            copy = image.crop(rng.integers([0, 0, 153, 153], [8, 8, 161, 161]).tolist()).transpose(int(rng.integers(7)))
            copy.resize((120, 120)).save(path, quality=80)


def time_fetch(source: Path) -> tuple[float, float, float, int]:
    """Wall seconds, CPU seconds, peak GB and copies found. Imports are left out: they would flatter the ratio."""
    import sklearn.tree  # noqa: F401

    from synthtrial.data.fetch import fetch
    from synthtrial.data.params import DataParams
    from synthtrial.outputs.fetch import FetchOutput

    with tempfile.TemporaryDirectory() as study, contextlib.chdir(study), contextlib.redirect_stdout(io.StringIO()):
        wall, cpu = time.perf_counter(), time.process_time()
        audit = fetch(DataParams(source=str(source), size=SIDE), FetchOutput())
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return wall, cpu, peak / 1e9, audit.duplicates


def scaling(scratch: Path, images: int) -> None:
    results = []
    for count in (images // 10, images):
        write_look_alikes(folder := scratch / str(count), count)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            results.append(result := fresh.submit(time_fetch, folder).result())
        print(
            f"{count:,} images: {result[0]:.1f} s, {result[1]:.1f} CPU s, peak {result[2]:.2f} GB,"
            f" {result[3]} copies found of {count // COPY_EVERY} planted"
        )
    print(f"ratio: {results[1][0] / results[0][0]:.1f} in time, {results[1][1] / results[0][1]:.1f} in CPU time")


def large_jpegs(scratch: Path, images: int) -> None:
    """Six megapixels with sensor noise, at quality 90. Each side has all cores; the best of three rounds counts."""
    from torch.utils.data import DataLoader
    from torchvision import datasets, transforms

    from synthtrial.data.reading import read_folder

    eye = np.asarray(Image.fromarray(draw(1, 512, 0).images[0]).resize((3000, 2000)))
    noisy = eye + np.random.default_rng(0).normal(0, 2, (2000, 3000, 1))
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(one := scratch / "large.jpg", quality=90)
    (folder := scratch / "large" / "a").mkdir(parents=True)
    for number in range(images):
        (folder / f"{number}.jpg").hardlink_to(one)

    resize = transforms.Compose([transforms.Resize((SIDE, SIDE)), transforms.PILToTensor()])
    workers = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    loader = DataLoader(datasets.ImageFolder(folder.parent, resize), 4, num_workers=workers, persistent_workers=True)
    readers = {"torchvision": lambda: list(loader), "synthtrial": lambda: read_folder(folder.parent, SIDE)}
    best = dict.fromkeys(readers, float("inf"))
    for _ in range(3):
        for name, read in readers.items():
            start = time.perf_counter()
            read()
            best[name] = min(best[name], time.perf_counter() - start)
    rates = ", ".join(f"{name} {images / seconds:.0f} a second" for name, seconds in best.items())
    print(f"large JPEGs of {one.stat().st_size / 1e6:.1f} MB: {rates}; {best['torchvision'] / best['synthtrial']:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=50_000, help="the larger set; 0 skips this part")
    parser.add_argument("--large", type=int, default=48, help="large JPEGs; 0 skips this part")
    options = parser.parse_args()
    print(f"load before: {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        if options.images:
            scaling(Path(scratch), options.images)
        if options.large:
            large_jpegs(Path(scratch), options.large)
    print(f"load after: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
