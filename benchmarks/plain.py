"""The rival: PyTorch as a competent user writes it. Float32, a DataLoader, torchvision's transforms and all cores."""

import functools
from dataclasses import dataclass

import numpy as np
import timm
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset, WeightedRandomSampler
from torchvision.transforms import v2

from synthtrial.compute import hardware
from synthtrial.gen.base import SeedSet
from synthtrial.gen.fitting import build

FLOAT = v2.ToDtype(torch.float32, scale=True)
VARY = [v2.RandomAffine(12, (0.06, 0.06), (0.93, 1.33)), v2.RandomHorizontalFlip(), v2.ColorJitter(0.2, 0.35, 0.1)]


class Pictures(Dataset):
    """Decoded already, and held in memory."""

    def __init__(self, images, labels, transforms):
        self.images, self.labels = torch.tensor(images).permute(0, 3, 1, 2).contiguous(), labels
        self.transform = v2.Compose(transforms)

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        image = self.transform(self.images[index])
        return image if self.labels is None else (image, self.labels[index])


def balanced(labels, count):
    return WeightedRandomSampler(1 / np.bincount(labels)[labels], count)


def fit_classifier(backbone, recipe, train, val):
    """The product's steps, batch, optimiser, schedule, checks and kinds of augmentation."""
    device = hardware.device()
    transformer = {"img_size": train[0].shape[1]} if backbone.startswith("vit") else {}
    model = timm.create_model(backbone, pretrained=True, num_classes=int(train[1].max()) + 1, **transformer).to(device)
    pictures = Pictures(*train, VARY + _finish(model))
    workers = min(8, torch.get_num_threads() // 2)
    loader = DataLoader(
        pictures, recipe.batch, sampler=balanced(train[1], recipe.steps * recipe.batch), num_workers=workers
    )
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=recipe.weight_decay)
    peak = 1e-4 if transformer else 1e-3
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, peak, total_steps=recipe.steps, pct_start=0.15)
    lowest, kept = np.inf, None
    for step, (images, labels) in enumerate(loader, 1):
        loss = F.cross_entropy(model.train()(images.to(device)), labels.to(device), label_smoothing=0.1)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step * recipe.checks % recipe.steps < recipe.checks:
            score = -np.log(predict(model, val[0])[np.arange(len(val[1])), val[1]]).mean()
            if score < lowest:
                lowest, kept = score, {name: weights.clone() for name, weights in model.state_dict().items()}
    model.load_state_dict(kept)
    return model


@torch.no_grad()
def outputs(model, images):
    loader = DataLoader(Pictures(images, None, _finish(model)), 32)
    return torch.cat([model.eval()(batch.to(hardware.device())) for batch in loader]).cpu()


def predict(model, images):
    return outputs(model, images).softmax(1).numpy()


def fit_generator(options, seeds):
    """Any generator's own networks and losses, in a plain loop. This changes the process: call it in a fork."""
    hardware.has_bf16, torch.channels_last = lambda: False, torch.contiguous_format
    seeds = _Loaded(seeds.rows, seeds.labels)
    generator = build(options, seeds).train()
    for phase in generator.phases(seeds):
        optimisers = [
            torch.optim.AdamW(goal.parameters, goal.lr, goal.betas, weight_decay=goal.weight_decay)
            for goal in phase.objectives
        ]
        cycle = {"total_steps": phase.steps, "pct_start": 0.15, "cycle_momentum": False}
        schedules = [
            torch.optim.lr_scheduler.OneCycleLR(optimiser, optimiser.defaults["lr"], **cycle)
            for optimiser in optimisers
            if phase.schedule == "one_cycle"
        ]
        for step in range(phase.steps):
            for goal, optimiser in zip(phase.objectives, optimisers, strict=True):
                optimiser.zero_grad()
                goal.loss(step).backward()
                optimiser.step()
            for schedule in schedules:
                schedule.step()
            phase.after_step(step)
    return generator.eval()


@dataclass(frozen=True)
class _Loaded(SeedSet):
    """Batches from a DataLoader. With nothing to augment, loader processes would only slow it."""

    def batch(self, count, side):
        if (count, side) not in self.loaders:
            pictures = Pictures(self.rows[:], self.labels, [v2.Resize(side), FLOAT])
            self.loaders[count, side] = iter(DataLoader(pictures, count, sampler=balanced(self.labels, 10**6)))
        return tuple(part.to(hardware.device()) for part in next(self.loaders[count, side]))

    @functools.cached_property
    def loaders(self):
        return {}


def _finish(model):
    return [FLOAT, v2.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])]
