"""Training one classifier: a fine-tuned backbone, or a head on frozen features."""

import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synthtrial.compute import hardware
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import STEP
from synthtrial.core.files import side_of
from synthtrial.nets.activations import Activations
from synthtrial.nets.augment import augment
from synthtrial.nets.backbones import Backbone
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.gradients import MeanLoss
from synthtrial.nets.loop import Checks, Objective, Phase, train
from synthtrial.nets.orientation import symmetries
from synthtrial.nets.params import Encoder, Recipe
from synthtrial.nets.sampling import plan_batches, plan_swaps

HEAD_LR = 1e-3
FEATURE_LR = 0.1
"""For a head on standardised features, divided by the root of their number."""


@dataclass(frozen=True)
class Examples:
    """Labelled images as one view, or a frozen backbone's features of several views. There is a label a row."""

    views: list[Rows]
    labels: np.ndarray
    soft: np.ndarray | None = None
    """For each row, the probabilities to learn in place of its label."""

    @classmethod
    def of(cls, images: Path, table: pd.DataFrame, column: str) -> Examples:
        """The images that a table lists, labelled by one of its columns."""
        return cls([Rows.of(images, table)], table[column].to_numpy(int))

    def encoded(self, views: list[tuple[Rows, Rows]]) -> Examples:
        """As features. Each view is some of these images, and their features."""
        at = pd.Index(self.views[0].index).get_indexer(pd.Index(np.concatenate([own.index for own, _ in views])))
        soft = None if self.soft is None else self.soft[at]
        return Examples([features for _, features in views], self.labels[at], soft)

    def rows(self) -> Rows | np.ndarray:
        """Images stay on the disk, and features are read."""
        return self.views[0] if len(self.views[0].shape) > 2 else np.concatenate([view[:] for view in self.views])


@dataclass(frozen=True)
class TrainingData:
    """Everything that one classifier learns from. Training labels are subclasses, validation labels classes."""

    real: Examples
    validation: Examples
    parents: list[int]
    augmented: bool
    weighted_loss: bool = False
    synthetic: Examples | None = None
    share: np.ndarray | None = None
    """For each subclass, the share of its training examples that are synthetic."""
    synthetic_first: bool = False
    """Pretrain: synthetic images fill that share of the steps at the start, and none of the later ones."""
    part_of: Examples | None = None
    """The control's real images, if `real` is only some of them. The augmentation is then chosen for those."""

    def shares_by_class(self) -> np.ndarray:
        """The mean `share` of each class's subclasses. One that has no synthetic image has none."""
        given = np.isin(np.arange(len(self.parents)), self.synthetic.labels if self.synthetic else [])
        return np.bincount(self.parents, given * (0 if self.share is None else self.share)) / np.bincount(self.parents)


def fit_classifier(out: Path, encoder: Encoder, recipe: Recipe, data: TrainingData, cached: bool = False) -> None:
    """A job: `weights.safetensors`, `curves.parquet`, and `weights.N.safetensors` for snapshot N, from 1 up."""
    seed = torch.initial_seed()
    real = data.real
    on_features = len(real.views[0].shape) == 2
    backbone = None if on_features else Backbone.of(encoder, side_of(real.views[0]))
    network = Classifier(backbone, backbone.width if backbone else real.views[0].shape[1], data.parents)
    standard = _Standardise(real.views[0][:]) if on_features else None

    steps = recipe.head_steps + recipe.steps
    plan = plan_batches(real.labels, steps, recipe.batch, balanced=recipe.sampling == "balanced", seed=seed)
    swaps = np.full(plan.shape, -1)
    if data.synthetic is not None and data.share is not None:
        swaps = plan_swaps(real.labels[plan], data.synthetic.labels, data.share, seed, first=data.synthetic_first)
    planned = real.labels[plan]
    if data.synthetic and data.synthetic.soft is not None:
        planned = np.eye(len(data.parents), dtype="f4")[planned]
        planned[swaps >= 0] = data.synthetic.soft[swaps[swaps >= 0]]
    targets = torch.tensor(planned, device=hardware.device())
    counts = torch.tensor(np.bincount(real.labels, minlength=len(data.parents)), device=hardware.device())
    weight = counts.sum() / counts.clamp(min=1) / len(counts) if data.weighted_loss else None

    real_rows, synthetic_rows = real.rows(), data.synthetic.rows() if data.synthetic else None
    freeze, stored = recipe.freeze if backbone and backbone.pretrained else 0, None
    if cached and backbone:
        unfreeze(network, freeze)
        stored = Activations(backbone, real.views[0], plan, recipe, augmented=data.augmented)

    def batch_of(step: int) -> tuple[Tensor, Tensor]:
        if stored:
            return stored.batch(step), targets[step]
        rows = real_rows[plan[step]]
        if synthetic_rows is not None:
            swapped = swaps[step] >= 0
            rows[swapped] = synthetic_rows[swaps[step][swapped]]
        batch = hardware.to_device(rows)
        if standard:
            batch = standard(batch)
        elif data.augmented:
            batch = augment(batch, recipe.augmentation)
        return batch, targets[step]

    def loss(batch: Tensor, truth: Tensor) -> Tensor:
        logits = network.logits(stored.features(batch)) if stored else network(batch)
        return F.cross_entropy(logits, truth, weight, label_smoothing=recipe.label_smoothing)

    validation = data.validation.rows()
    if standard:
        validation = standard(hardware.to_device(validation[:])).cpu().numpy()
    checks = Checks(
        "validation loss",
        network,
        lambda: balanced_log_loss(network.probabilities(validation), data.validation.labels),
        recipe.checks,
    )
    views = symmetries(recipe.augmentation) if backbone and data.augmented and recipe.average_views else (0,)

    def save(name: str) -> None:
        saved = standard.folded_into(network) if standard else network
        saved.save(out / f"{name}.safetensors", encoder, views)

    def snapshot(step: int) -> None:
        for number in range(step * recipe.snapshots // recipe.steps, (step + 1) * recipe.snapshots // recipe.steps):
            save(f"weights.{number + 1}")

    curves = []
    if recipe.head_steps:
        network.eval().requires_grad_(False).head.requires_grad_(True)
        head = Objective("training loss", MeanLoss(batch_of, loss), list(network.head.parameters()), HEAD_LR)
        curves.append(train(Phase(recipe.head_steps, [head], modules=[network])))
    rest = Objective(
        "training loss",
        MeanLoss(lambda step: batch_of(recipe.head_steps + step), loss),
        unfreeze(network, freeze),
        _learning_rate(network, recipe),
        weight_decay=recipe.weight_decay,
        own_lr=dict.fromkeys(network.head.parameters(), recipe.head_lr) if backbone and recipe.head_lr else {},
    )
    main = train(Phase(recipe.steps, [rest], recipe.schedule, snapshot, [network]), checks)
    curves.append(main.assign(**{STEP: main[STEP] + recipe.head_steps}))
    pd.concat(curves).assign(lr=rest.lr).to_parquet(out / "curves.parquet", index=False)
    save("weights")


def balanced_log_loss(probabilities: np.ndarray, labels: np.ndarray) -> float:
    losses = -np.log(probabilities[np.arange(len(labels)), labels].clip(1e-7))
    return float(pd.Series(losses).groupby(labels).mean().mean())


def unfreeze(network: Classifier, frozen_share: float) -> list[nn.Parameter]:
    """Open all but the first layers for training. Those hold few weights but, at full resolution, most of the work."""
    network.train().requires_grad_(True)
    allowance = frozen_share * sum(weights.numel() for weights in network.parameters())
    for layer in network.modules():
        own = list(layer.parameters(recurse=False))
        allowance -= sum(weights.numel() for weights in own)
        if allowance <= 0:
            break
        for weights in own:
            weights.requires_grad_(False)
        if isinstance(layer, nn.BatchNorm2d):
            layer.eval()
    return [weights for weights in network.parameters() if weights.requires_grad]


def _learning_rate(network: Classifier, recipe: Recipe) -> float:
    if recipe.lr != "auto":
        return recipe.lr
    if network.backbone is None:
        return FEATURE_LR / network.head.in_features**0.5
    return 1e-3 if any(isinstance(layer, nn.BatchNorm2d) for layer in network.modules()) else 1e-4


class _Standardise:
    """Zero mean and unit spread for each feature, from real training images only."""

    def __init__(self, features: np.ndarray) -> None:
        spread = features.std(0)
        self.mean = hardware.to_device(features.mean(0))
        self.spread = hardware.to_device(spread + 0.1 * spread.mean() + 1e-8)

    def __call__(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    @torch.no_grad()
    def folded_into(self, network: Classifier) -> Classifier:
        """A copy that takes features as they are."""
        network = copy.deepcopy(network)
        network.head.weight.div_(self.spread)
        network.head.bias.sub_(network.head.weight @ self.mean)
        return network
