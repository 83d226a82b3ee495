"""The default study, at each size that time may allow. docs/recipe.md has the reasons."""

import math
from dataclasses import dataclass
from typing import Any

from synthtrial.compute import hardware
from synthtrial.core.columns import GROUP
from synthtrial.data.survey import Survey
from synthtrial.study.presets import merge
from synthtrial.train.quick import PENALTY

Tree = dict[str, Any]
DINO, RESNET = "vit_small_patch14_dinov2.lvd142m", "resnet18.tv_in1k"
LARGER = "vit_base_patch14_dinov2.lvd142m"
FEWEST_VALIDATION = 10
CLOSER = 10 / 7
"""Images are stored this much larger than the fine-tuned network sees them, so that a foreground keeps detail."""


@dataclass(frozen=True)
class Size:
    """The defaults are the smallest study."""

    runs: int = 5
    side: int = 84
    """Of the images that the arms' frozen network sees."""
    views: int = 1
    close: bool = False
    """A further head sees each image's foreground."""
    pool_steps: int = 0
    """With 0 nothing is fine-tuned, and the model is made of heads."""
    pool_side: int = 98
    pool_runs: int = 1
    cnn: bool = False
    average_views: bool = False
    race: bool = False
    """Further networks run a heat, and the two that lead finish."""
    refit: bool = False
    """Fine-tuned networks, like heads, learn once more with the validation images."""
    cube: int = 64
    """The side that volumes are stored at, unless they are smaller."""


def recipe(seen: Survey, size: Size, per_class: int | None) -> Tree:
    cnn_side = 32 * round(size.pool_side / 32 + 1)
    closer = round(CLOSER * size.pool_side) * bool(size.pool_steps)
    stored = min(max(size.side, size.pool_side, closer, cnn_side * size.cnn), max(64, seen.side))
    on_cpu, classes, split = hardware.device().type == "cpu", len(seen.classes), _split(seen, per_class)
    rows = min(max(seen.classes.values()), per_class or math.inf) * (1 + size.views)
    most = 200 if seen.volumes else 400  # synthetic cases a run; a volume costs three images or more
    head = {"backbone": DINO, "size": size.side, "frozen": True, "penalty": PENALTY}
    # It has eight times the features, from the same passes as the arms' head.
    layers = head | {"pooling": "layers", "penalty": 100.0 if seen.volumes else _penalty(seen, per_class)}
    pool: Tree = {"densenet121": "drop", "dinov2": "drop", "layers": layers}
    if size.close:
        pool["close"] = pool["layers"] | {"foreground": True}
    if size.pool_steps:
        pool["dinov2"] = {"size": size.pool_side, "frozen": False, "freeze": 0.5, "lr": 5e-5}
        pool["dinov2"]["foreground"] = not seen.volumes
    if size.cnn:
        pool["cnn"] = {"backbone": RESNET, "size": cnn_side, "lr": 4e-4}
    if size.race:
        pool["whole"] = {"backbone": DINO, "size": size.pool_side, "freeze": 0.0, "lr": 2e-5}
        if not seen.volumes:
            last = {"foreground": True, "cached": True, "freeze": 0.84, "lr": 2e-4, "steps": 2 * size.pool_steps}
            pool["last"] = {"backbone": DINO, "size": size.side} | last
        pool |= {} if on_cpu else {"base": {"backbone": LARGER, "size": size.pool_side, "freeze": 0.5, "lr": 3e-5}}
    in_folds = not seen.test_images and "folds" not in split
    study = {
        "runs": size.runs,
        "data": {"size": stored},
        "crop": {"size": stored},
        "split": split,
        "gen": {
            "count": max(25, min(math.ceil(rows / 4), most // classes)),  # a quarter of the rows are synthetic
            "generators": {"projected": "drop", "morph": {"method": "morph"}},
        },
        "verify": {
            "model": {"size": 64, "frozen": True, "penalty": PENALTY},
            "recipe": {"views": 1},
            "encoder": {"size": 64},
        },
        "train": {
            "models": {"resnet18": "drop", "linear": head},
            "augment": "with",
            "real_arms": ["half_real"],
            "pool": pool,
            "race": {"finalists": 2 if size.race else None, "refit": "all" if size.refit else "heads"},
            "pool_runs": 5 if in_folds else size.pool_runs,  # every image is then tested once
            "recipe": {
                "steps": size.pool_steps or 100,
                "batch": 16 if on_cpu else 32,
                "head_lr": 1e-3,
                "checks": 2,
                "views": size.views,
                "average_views": size.average_views,
                "augmentation": {"rotation": "auto", "zoom": 0.35, "stain": 0.5},
            },
        },
        "select": {"selectors": [], "components": 32, "max_images": 50},
        "stats": {"extensions": 0},
    }
    return merge(study, _for_volumes(seen, size, pool), drop=False) if seen.volumes else study


def _for_volumes(seen: Survey, size: Size, pool: Tree) -> Tree:
    """Slabs are about ten voxels thick. A strong zoom would cut findings off, since a cube is mostly margin."""
    stored = max(16, min(size.cube, seen.side))
    slabs = {"slabs": 3 * max(1, round(stored / 32))}
    return {
        "data": {"size": stored},
        "crop": {"size": stored},
        "train": {
            "models": {"linear": pool["layers"] | slabs},  # small lesions show in early layers
            "pool": {name: slabs for name, member in pool.items() if member != "drop"},
            # With `auto`, runs that settle differently would each encode their own views, which the time cannot bear.
            "recipe": {"augmentation": {"rotation": 12.0, "mirror": False, "zoom": 0.15, "stain": 0.0}},
        },
    }


def _penalty(seen: Survey, per_class: int | None) -> float:
    """A head's loss is a sum over images, and with thousands of features a fixed penalty lets it grow too sure."""
    images = sum(min(count, per_class or count) for count in seen.classes.values())
    return float(min(100 + round(images / 2, -1), 1000))


def _split(seen: Survey, per_class: int | None) -> Tree:
    """Scarce data leave few validation images too. Unless groups are large, every other image is tested."""
    if not per_class:
        return {}
    small_groups = len(seen.manifest) / seen.manifest[GROUP].nunique() <= max(2, per_class / 8)
    spare = max(seen.classes.values()) >= 2 * per_class
    scarce = {"train_cap": per_class, "validation_cap": max(per_class // 4, FEWEST_VALIDATION)}
    return scarce | ({"folds": "none"} if small_groups and spare and not seen.test_images else {})
