"""The one training loop. Segmenters, classifiers and generators describe a phase; this runs it."""

import copy
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from synthtrial.compute import hardware
from synthtrial.compute.current import Checkpoint, advance
from synthtrial.core.columns import CURVE
from synthtrial.core.errors import UserError
from synthtrial.nets.gradients import Gradients, Loss

CURVE_POINTS = 40
PATIENCE = 2


@dataclass(frozen=True)
class Objective:
    """A loss, as a function of the step, and the parameters that AdamW moves to lower it."""

    name: str
    loss: Loss
    parameters: Sequence[nn.Parameter]
    lr: float
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0
    own_lr: Mapping[nn.Parameter, float] = field(default_factory=dict)
    """For parameters that do not take `lr`."""

    def optimiser(self) -> torch.optim.AdamW:
        """Its groups keep the order of `parameters`."""
        alike = itertools.groupby(self.parameters, lambda weights: self.own_lr.get(weights, self.lr))
        groups = [{"params": list(parameters), "peak": lr} for lr, parameters in alike]
        return torch.optim.AdamW(groups, self.lr, self.betas, weight_decay=self.weight_decay, fused=True)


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
    hardware.check_kernels()
    module.to(hardware.device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def train(phase: Phase, checks: Checks | None = None) -> pd.DataFrame:
    """Run a phase. Returns its curves, with the columns step, series and value.

    In a job, a phase that names its `modules` is checkpointed, and goes on from there after an interruption. So its
    steps must depend only on the step's number, on those modules and on torch's random state.
    """
    state = _State(phase)
    gradients = [Gradients(goal.loss, goal.parameters, state.modules) for goal in phase.objectives]
    checkpoint = Checkpoint.next() if phase.modules else None
    if checkpoint and (saved := checkpoint.load()):
        state.restore(*saved)
        advance(state.step)
    check_at = _spaced(phase.steps, checks.count) if checks else set()
    log_at = _spaced(phase.steps, CURVE_POINTS) | check_at
    for step in range(state.step, phase.steps):
        rate = _one_cycle(step, phase.steps) if phase.schedule == "one_cycle" else state.damping
        for backward, optimiser, losses in zip(gradients, state.optimisers, state.recent, strict=True):
            losses.append(backward(step))
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * rate
            optimiser.step()
            optimiser.zero_grad()
        phase.after_step(step)
        advance()
        state.step = step + 1
        if state.step in log_at:  # reading a loss waits for the device, so it is done seldom
            state.curves += _averages(state.step, phase.objectives, state.recent)
        if checks and state.step in check_at:
            state.check(checks)
        if checkpoint and checkpoint.due(finished=state.step == phase.steps):
            checkpoint.save(state.tensors(), {name: getattr(state, name) for name in state.FACTS})
    if checks and state.kept:
        checks.module.load_state_dict(state.kept)
    return pd.DataFrame(state.curves, columns=CURVE)


class _State:
    """Everything that one step of a phase hands to the next."""

    FACTS = ("step", "curves", "lowest", "stalled", "damping")

    def __init__(self, phase: Phase) -> None:
        self.phase, self.modules = phase, nn.ModuleList(phase.modules)
        moved = {weights for goal in phase.objectives for weights in goal.parameters}
        if phase.modules and not moved <= set(self.modules.parameters()):
            raise ValueError("A phase's modules must hold every parameter that its objectives move.")
        self.optimisers = [goal.optimiser() for goal in phase.objectives]
        self.recent: list[list[Tensor]] = [[] for _ in self.optimisers]
        self.curves: list[tuple[int, str, float]] = []
        self.kept: dict[str, Tensor] = {}
        self.step, self.lowest, self.stalled, self.damping = 0, math.inf, 0, 1.0

    def check(self, checks: Checks) -> None:
        score = float(_look(checks))
        self.curves.append((self.step, checks.name, score))
        self.stalled += 1
        if score < self.lowest:
            self.lowest, self.kept, self.stalled = score, copy.deepcopy(checks.module.state_dict()), 0
        if self.phase.schedule == "plateau" and self.stalled > PATIENCE:
            self.damping, self.stalled = self.damping / 10, 0

    def tensors(self) -> dict[str, Tensor]:
        parts = {"module": self._weights(), "kept": self.kept, "random": hardware.random_state()}
        parts["recent"] = {str(turn): torch.stack(losses) for turn, losses in enumerate(self.recent) if losses}
        parts["optimiser"] = {
            f"{turn}.{position}.{name}": value
            for turn, optimiser in enumerate(self.optimisers)
            for position, values in optimiser.state_dict()["state"].items()
            for name, value in values.items()
        }
        return {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}

    @torch.no_grad()
    def restore(self, tensors: dict[str, Tensor], facts: dict[str, Any]) -> None:
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            part, name = key.split("/", 1)
            parts[part][name] = tensor
        for name, tensor in self._weights().items():
            tensor.copy_(parts["module"][name])
        for key, value in parts["optimiser"].items():
            turn, position, name = key.split(".")
            weights = self.phase.objectives[int(turn)].parameters[int(position)]
            # The fused optimiser walks through memory, so its averages need the layout of their weights.
            like = torch.empty_like(value, device=weights.device) if name == "step" else torch.empty_like(weights)
            self.optimisers[int(turn)].state[weights][name] = like.copy_(value)
        for turn, losses in parts["recent"].items():
            self.recent[int(turn)] += losses.to(hardware.device())
        self.kept = parts["kept"]
        hardware.set_random_state(parts["random"])
        vars(self).update(facts)

    def _weights(self) -> dict[str, Tensor]:
        return dict([*self.modules.named_parameters(), *self.modules.named_buffers()])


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
