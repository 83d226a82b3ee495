"""The default recipe, sized to the data and to the time that the user allows. docs/recipe.md has the reasons."""

from collections.abc import Callable
from typing import Any

from synthtrial.compute import hardware
from synthtrial.data.survey import Survey
from synthtrial.nets.pace import Pace, pace_of
from synthtrial.study.cost import Sizes, estimate
from synthtrial.study.params import Params

Tree = dict[str, Any]
MINUTES = 20.0
SIDES = (64, 96, 128, 160, 192, 224)
PROBED = 96
FEWEST_STEPS = 60
TINY, DINO = "vit_tiny_patch16_224.augreg_in21k_ft_in1k", "vit_small_patch14_dinov2.lvd142m"


def recipe(seen: Survey, side: int, steps: int) -> Tree:
    """`side` is the transformers'. The convolutional network, which gains more from pixels, sees the next one up."""
    wider = side if side in (SIDES[0], SIDES[-1]) else SIDES[SIDES.index(side) + 1]
    stored = min(wider, max(64, seen.side))  # small images are enlarged for the networks
    on_cpu = hardware.device().type == "cpu"
    larger = {} if on_cpu else {"size": 128 if stored >= 128 else 64, "width": 256, "batch": 32, "steps": 3000}
    each = max(25, min(200, 400 // len(seen.classes)))
    return {
        "data": {"size": stored},
        "crop": {"size": stored},
        "gen": {"count": each, "generators": {"projected": {"batch": max(8, 2 * len(seen.classes))} | larger}},
        "train": {
            "recipe": {
                "steps": steps,
                "batch": 16 if on_cpu else 32,
                "head_lr": 1e-3,
                "checks": 2,
                "average_views": True,
                "augmentation": {"rotation": "auto", "zoom": 0.35, "stain": 0.5},
            },
            "models": {"resnet18": "drop", "vit": {"backbone": TINY, "size": None if side == stored else side}},
            "pool": {
                "densenet121": "drop",
                "dinov2": {"size": 14 * round(side / 14), "frozen": False, "freeze": 0.5, "lr": 5e-5},
                "cnn": {"backbone": "resnet18.tv_in1k", "size": None if wider == stored else wider, "lr": 4e-4},
            },
        },
        "select": {"components": 32, "max_images": each // 2},
    }


def within(minutes: float, seen: Survey, complete: Callable[[Tree], Params]) -> tuple[Params, float]:
    """The parameters that use about this time, and their estimate in seconds. `complete` adds the user's own.

    Time buys steps up to three epochs, then pixels, then more steps. Too little time still gives a study that works.
    """

    def timed(side: int, steps: int) -> tuple[Params, float]:
        params = complete(recipe(seen, side, steps))
        return params, sum(estimate(params, Sizes.of(params, seen), _scaled).values())

    least, _ = timed(SIDES[0], FEWEST_STEPS)
    epoch = Sizes.of(least, seen).train / least.train.recipe.batch
    enough, most = max(300, 3 * epoch), max(500, 30 * epoch)
    chosen = SIDES[0], FEWEST_STEPS
    for side in [side for side in SIDES if side <= max(128, seen.side)]:
        (_, short), (_, long) = timed(side, FEWEST_STEPS), timed(side, FEWEST_STEPS + 100)
        steps = FEWEST_STEPS + 100 * (60 * minutes - short) / max(long - short, 1e-9)
        if steps < {64: FEWEST_STEPS, 96: 100}.get(side, enough):  # a transformer sees little of 64 pixels
            break
        chosen = side, int(round(min(steps, most), -1))
    return timed(*chosen)


def _scaled(backbone: str, size: int, freeze: float | None) -> Pace:
    """On a CPU, the recipe's networks are timed at one size, since their work goes with the pixels."""
    if hardware.device().type != "cpu" or not backbone.startswith((TINY, DINO, "resnet18.")):
        return pace_of(backbone, size, freeze)
    probed = 14 * round(PROBED / 14) if backbone == DINO else PROBED
    pace, area = pace_of(backbone, probed, freeze), (size / probed) ** 2
    return Pace(pace.training * area, pace.answering * area)
