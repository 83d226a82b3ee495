"""Training classifiers with synthtrial's loop and with plain PyTorch, in one run. Needs no DVC.

    python benchmarks/training.py [--backbone NAME]... [--side 128] [--steps 40] [--batch 32]

Both sides fine-tune the same pretrained network twice (a study always has several jobs) on drawn optic discs, with
the same steps, batch, optimiser, schedule and kinds of augmentation, and may use every core. Times include loading
the weights and scoring the validation images.
"""

import os
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import timm
import torch
import typer
from rich.table import Table
from sklearn.metrics import roc_auc_score
from torch.utils.data import DataLoader, Dataset, WeightedRandomSampler
from torchvision.transforms import v2

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.terminal import console
from synthtrial.crop.boxes import cut, square_around
from synthtrial.data.phantom import draw
from synthtrial.nets.fitting import Examples, Lesson
from synthtrial.nets.params import Model, Recipe
from synthtrial.nets.training import Training, fit_all, predict_all

JOBS = 2


def discs(patients: int, side: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    drawing = draw(patients, 192, seed)
    pairs = zip(drawing.images, drawing.masks, strict=True)
    crops = np.stack([cut(image, square_around(mask[..., 0], 1.6), side) for image, mask in pairs])
    return crops, (np.array(drawing.labels) == "large_cup").astype(int)


class Pictures(Dataset):
    def __init__(self, images: np.ndarray, labels: np.ndarray, transform: v2.Transform) -> None:
        self.images, self.labels, self.transform = images, labels, transform

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return self.transform(torch.from_numpy(self.images[index]).permute(2, 0, 1)), self.labels[index]


def plain(backbone: str, recipe: Recipe, train: tuple, val: tuple, seed: int) -> np.ndarray:
    """As a competent user would write it: float32, a DataLoader with workers, and torchvision's transforms."""
    torch.manual_seed(seed)
    device = hardware.device()
    model = timm.create_model(backbone, pretrained=True, num_classes=2).to(device)
    finish = [
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"]),
    ]
    vary = [v2.RandomAffine(12, (0.06, 0.06), (0.93, 1.33)), v2.RandomHorizontalFlip(), v2.ColorJitter(0.2, 0.35, 0.1)]
    sampler = WeightedRandomSampler(1 / np.bincount(train[1])[train[1]], recipe.steps * recipe.batch)
    workers = min(8, (os.cpu_count() or 2) // 2)
    loader = DataLoader(Pictures(*train, v2.Compose(vary + finish)), recipe.batch, sampler=sampler, num_workers=workers)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=recipe.weight_decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=recipe.steps, pct_start=0.15)
    for images, labels in loader:
        loss = torch.nn.functional.cross_entropy(model(images.to(device)), labels.to(device), label_smoothing=0.1)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    model.eval()
    with torch.no_grad():
        parts = [
            model(images.to(device)).softmax(1) for images, _ in DataLoader(Pictures(*val, v2.Compose(finish)), 32)
        ]
    return torch.cat(parts).cpu().numpy()


def ours(backbone: str, recipe: Recipe, train: tuple, val: tuple) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SYNTHTRIAL_CACHE"] = scratch
        parts = []
        for name, (images, labels) in (("train", train), ("val", val)):
            np.save(f"{scratch}/{name}.npy", images)
            parts.append(Examples([Rows.whole(Path(f"{scratch}/{name}.npy"))], labels))
        lesson = Lesson(*parts, [0, 1], augmented=True)
        fitted = fit_all(
            backbone, [Training(backbone, Model(backbone=backbone), recipe, lesson, n) for n in range(JOBS)]
        )
        return predict_all("Predictions", [(one, parts[1].views[0]) for one in fitted])


def main(
    backbone: Annotated[list[str] | None, typer.Option()] = None, side: int = 128, steps: int = 40, batch: int = 32
) -> None:
    train, val = discs(100, side, 11), discs(50, side, 12)
    recipe = Recipe(steps=steps, batch=batch, checks=1)
    names = backbone or ["resnet18.a1_in1k", "resnet50.a1_in1k", "densenet121.tv_in1k"]
    ways = {
        "all layers": lambda name: ours(name, recipe.model_copy(update={"freeze": 0}), train, val),
        "default": lambda name: ours(name, recipe, train, val),
        "plain": lambda name: [plain(name, recipe, train, val, seed) for seed in range(JOBS)],
    }
    for name in names:
        timm.create_model(name, pretrained=True)  # downloads are nobody's time
    measured = {}
    for way, train_twice in ways.items():  # plain last: workers are forked from a process that has not trained
        for name in names:
            start = time.perf_counter()
            answers = train_twice(name)
            measured[name, way] = (
                time.perf_counter() - start,
                np.mean([roc_auc_score(val[1], p[:, 1]) for p in answers]),
            )
    table = Table("backbone", "way", "seconds", "times plain", "AUC", title=f"{hardware.device()}, {side} px")
    for (name, way), (seconds, auc) in sorted(measured.items()):
        table.add_row(name, way, f"{seconds:.1f}", f"{measured[name, 'plain'][0] / seconds:.2f}", f"{auc:.3f}")
    console.print(table)


if __name__ == "__main__":
    typer.run(main)
