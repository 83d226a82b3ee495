"""Spending the time that the user allows: on the narrowest interval first, and then on the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from synthtrial.compute import hardware
from synthtrial.core.columns import ROLE
from synthtrial.data.survey import Survey
from synthtrial.nets.pace import Pace, pace_of
from synthtrial.nets.params import Encoder
from synthtrial.stats.planning import expected_reach
from synthtrial.study.cost import estimate
from synthtrial.study.params import Params
from synthtrial.study.recipe import DINO, Size, Tree, recipe
from synthtrial.study.rehearsal import Rehearsal

MINUTES = 20.0
FILLED = 0.95
"""The share of the time that is planned. The rest is for what the estimate misses."""
PROBED = 96
NARROWER = 0.95
"""More runs are bought only if they shrink the expected interval to this share."""
SCARCE = 50
"""Training images a class, up to which further stored views repay their time."""
PLENTY = 1000
"""Training images, from which fine-tuning gains more than passing them all through a frozen network again."""


@dataclass(frozen=True)
class Planned:
    params: Params
    seconds: dict[str, float]
    """For each part of the study."""
    reach: float
    """The expected half-width of the verdict's interval."""
    epoch: float
    """Steps that show a network every training image once."""


def planned(params: Params, seen: Survey, paces: Callable[..., Pace] = pace_of) -> Planned:
    roles = Rehearsal(params, seen, Path()).split.roles
    epoch = int((roles[ROLE] == "train").sum()) / params.runs / params.train.recipe.batch
    reach = expected_reach(roles[roles[ROLE] == "test"], params.stats.alpha * params.stats.share_of_alpha)
    return Planned(params, estimate(params, seen, paces), reach, epoch)


def within(minutes: float, seen: Survey, per_class: int | None, complete: Callable[[Tree], Params]) -> Planned:
    """The largest study that fits, or else the smallest. `complete` adds the user's own parameters."""

    def plan(size: Size) -> Planned:
        return planned(complete(recipe(seen, size, per_class)), seen, _scaled)

    size, unaffordable = Size(), set[str]()
    chosen = plan(size)
    for narrow, purchases in _purchases(seen, chosen).items():
        for key, value in purchases:
            decisive = key == "runs" and chosen.reach <= narrow * chosen.params.stats.margin
            needs_pool = not size.pool_steps and key in ("pool_side", "cnn", "average_views", "race", "refit")
            if decisive or needs_pool or key in unaffordable or value <= getattr(size, key):
                continue
            larger = plan(replace(size, **{key: value}))
            if sum(larger.seconds.values()) > 60 * minutes * FILLED:
                unaffordable.add(key)
            elif key != "runs" or larger.reach < NARROWER * chosen.reach:
                size, chosen = replace(size, **{key: value}), larger
    return chosen


def _purchases(seen: Survey, least: Planned) -> dict[float, list[tuple[str, Any]]]:
    """What time buys, in order. Once something does not fit, no more of it is tried.

    A list adds no runs once the interval is within its key's share of the margin. If the arms are alike, three
    quarters decide most verdicts, and half nearly all.
    """
    images = least.epoch * least.params.train.recipe.batch
    scarce = images <= SCARCE * len(seen.classes)
    enough, most = (int(round(max(floor, epochs * least.epoch), -1)) for floor, epochs in ((300, 3), (500, 30)))
    urgent: list[tuple[str, Any]] = [("side", 112), ("runs", 10)]
    heads: list[tuple[str, Any]] = [("runs", 10), ("close", True), *[("side", 140)] * (seen.side > 64), ("views", 3)]
    if seen.volumes:  # in a projection a finding is small, and finer patches gain more than anything else
        urgent = [("side", side) for side in (112, 140, 168)]
        heads = [("runs", 10), ("views", 3), ("cube", 96), ("side", 224)]
    first = [*heads, ("pool_steps", 100), ("runs", 15), ("pool_steps", 200), ("cnn", True), ("runs", 20)]
    if images > PLENTY and not seen.volumes:
        steps = [("pool_steps", steps) for steps in range(150, enough + 1, 50)]
        first = [("pool_steps", 100), ("cnn", True), *steps, *heads, ("runs", 15), ("runs", 20)]
    first += [*[("views", 7)] * scarce, ("average_views", True)]
    # Never two runs of the pool: with one degree of freedom, the model's interval could span nearly every score.
    first += [("pool_runs", 3), ("pool_steps", enough), ("pool_side", 126), ("runs", 30)]
    later = [("runs", 15), ("runs", 20), ("runs", 30)]
    later += [("views", 15)] * scarce + [("pool_side", side) for side in (154, 196, 224) if side <= seen.side]
    later += [("race", True), ("refit", True)]
    later += [("pool_steps", enough + (most - enough) * part // 4) for part in (1, 2, 3, 4)]
    later += [("cube", 128)] * seen.volumes
    return {0.75: urgent, 0.5: first, 0: [*later, ("pool_runs", 5), ("runs", 50)]}


def _scaled(encoder: Encoder, freeze: float | None) -> Pace:
    """On a CPU, the recipe's networks are timed at one size, since their work goes with the pixels."""
    if hardware.device().type != "cpu" or not encoder.backbone.startswith((DINO, "resnet18.")):
        return pace_of(encoder, freeze)
    probed = 14 * round(PROBED / 14) if encoder.backbone == DINO else PROBED
    pace, area = pace_of(Encoder(backbone=encoder.backbone, size=probed), freeze), ((encoder.size or 0) / probed) ** 2
    return Pace(pace.training * area, pace.answering * area)
