"""The one training loop. Segmenters, classifiers and generators describe a phase; this runs it."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from synthtrial.compute import hardware
from synthtrial.compute.jobs import advance
from synthtrial.core.errors import UserError

CURVE_POINTS = 40
PATIENCE = 2


@dataclass(frozen=True)
class Objective:
    """A loss, as a function of the step, and the parameters that AdamW moves to lower it."""

    name: str
    loss: Callable[[int], Tensor]
    parameters: Sequence[nn.Parameter]
    lr: float
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0


@dataclass(frozen=True)
class Phase:
    """Objectives that take turns in every step."""

    steps: int
    objectives: Sequence[Objective]
    schedule: Literal["one_cycle", "plateau", "constant"] = "constant"
    after_step: Callable[[int], None] = lambda step: None
    modules: Sequence[nn.Module] = ()
    """Every module that the phase changes, running averages included."""


@dataclass(frozen=True)
class Checks:
    """`count` evenly spaced looks at `score`. The module ends with the weights that scored lowest."""

    name: str
    module: nn.Module
    score: Callable[[], float]
    count: int


def place(module: nn.Module) -> None:
    """Move a module to the device, in the layout that its convolutions are fastest in."""
    module.to(hardware.device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def train(phase: Phase, checks: Checks | None = None) -> pd.DataFrame:
    """Run a phase. Returns its curves, with the columns step, series and value."""
    optimisers = [
        torch.optim.AdamW(goal.parameters, goal.lr, goal.betas, weight_decay=goal.weight_decay, fused=True)
        for goal in phase.objectives
    ]
    check_at = _spaced(phase.steps, checks.count) if checks else set()
    log_at = _spaced(phase.steps, CURVE_POINTS) | check_at
    recent: list[list[Tensor]] = [[] for _ in optimisers]
    curves: list[tuple[int, str, float]] = []
    lowest, kept, stalled, damping = math.inf, None, 0, 1.0
    for step in range(phase.steps):
        rate = _one_cycle(step, phase.steps) if phase.schedule == "one_cycle" else damping
        for goal, optimiser, losses in zip(phase.objectives, optimisers, recent, strict=True):
            with hardware.autocast():
                loss = goal.loss(step)
            loss.backward(inputs=goal.parameters)
            optimiser.param_groups[0]["lr"] = goal.lr * rate
            optimiser.step()
            optimiser.zero_grad()
            losses.append(loss.detach())
        phase.after_step(step)
        advance()
        if step + 1 in log_at:  # reading a loss waits for the device, so it is done seldom
            curves += _averages(step + 1, phase.objectives, recent)
        if checks and step + 1 in check_at:
            score = _look(checks)
            curves.append((step + 1, checks.name, score))
            stalled += 1
            if score < lowest:
                lowest, kept, stalled = score, copy.deepcopy(checks.module.state_dict()), 0
            if phase.schedule == "plateau" and stalled > PATIENCE:
                damping, stalled = damping / 10, 0
    if checks and kept:
        checks.module.load_state_dict(kept)
    return pd.DataFrame(curves, columns=["step", "series", "value"])


def _look(checks: Checks) -> float:
    """Score in evaluation mode, then give each layer its own mode back."""
    modes = [(layer, layer.training) for layer in checks.module.modules()]
    checks.module.eval()
    score = checks.score()
    for layer, mode in modes:
        layer.training = mode
    return score


def _averages(
    step: int, objectives: Sequence[Objective], recent: list[list[Tensor]]
) -> Iterable[tuple[int, str, float]]:
    for goal, losses in zip(objectives, recent, strict=True):
        value = torch.stack(losses).float().mean().item()
        if not math.isfinite(value):
            raise UserError(f"The {goal.name} became {value} by step {step}. Lower the learning rate ({goal.lr:g}).")
        losses.clear()
        yield step, goal.name, value


def _one_cycle(step: int, steps: int) -> float:
    """A linear rise over the first 15% of the steps, then half a cosine down to zero."""
    rise = max(1, round(0.15 * steps))
    return (step + 1) / rise if step < rise else (1 + math.cos(math.pi * (step - rise) / (steps - rise))) / 2


def _spaced(steps: int, count: int) -> set[int]:
    return set(np.ceil(np.arange(1, count + 1) * steps / count).astype(int).tolist())
