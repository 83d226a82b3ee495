"""Which arms a study has, and what each one learns from.

A synthetic arm is made from its control by adding images and changing nothing else.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from synthtrial.core.columns import LABEL, RUN, SUBCLASS
from synthtrial.core.design import Design, rank_in_class
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.params import ModelParams, Recipe
from synthtrial.outputs.generate import soft_labels
from synthtrial.outputs.methods import Method
from synthtrial.outputs.verify import Synthetic
from synthtrial.train.keeping import keep
from synthtrial.train.params import Common, Pool, RealArms, SyntheticArms


@dataclass(frozen=True)
class Plan:
    method: Method
    models: dict[str, ModelParams]
    recipe: Recipe
    trials: list[list[TrainingData]]
    """For each trial, the training data of each run. A control's trials differ only in their seeds."""
    in_pool: bool = False
    seed_images: int = 0

    @property
    def data(self) -> list[TrainingData]:
        return self.trials[0]


def real_plans(design: Design, images: Path, params: RealArms) -> list[Plan]:
    plans = _controls(design, images, params)
    main = plans[0] = replace(plans[0], in_pool=True)
    if design.decomposed:
        plans.append(_controls(design.undecomposed(), images, params)[0])

    def variant(name: str, sampling: str, data: list[TrainingData]) -> Plan:
        recipe = params.recipe.model_copy(update={"sampling": sampling})
        return Plan(replace(main.method, variant=name), params.models, recipe, [data] * params.trials)

    variants = {
        "class_weights": ("natural", [replace(data, weighted_loss=True) for data in main.data]),
        "oversampling": ("balanced", main.data),
        "downsampling": ("natural", [_fewer(data, lambda sizes: sizes.min()) for data in main.data]),
        "half_real": (params.recipe.sampling, [_fewer(data, lambda sizes: sizes / 2) for data in main.data]),
    }
    return plans + [variant(name, *variants[name]) for name in variants if name in params.real_arms]


def synthetic_plans(design: Design, images: Path, params: SyntheticArms, made: Synthetic) -> list[Plan]:
    if not made.for_arms:  # its images owe something to the validation images, which choose an arm's weights
        return []
    kept = functools.cache(lambda rule: keep(made.verified, rule, made.images, next(iter(params.models.values()))))

    def examples(rule: str, run: int) -> Examples:
        own = kept(rule).query(f"{RUN} == {run}")
        return replace(Examples.of(made.images, own, SUBCLASS), soft=soft_labels(own))

    def extend(control: Plan, variant: str | None, uses: list[tuple[float | str, str, str]]) -> Plan:
        trials = [
            [_with_synthetic(data, examples(rule, run), share, timing) for run, data in enumerate(control.data)]
            for share, timing, rule in uses
        ]
        method = replace(control.method, generator=made.generator, variant=variant)
        return replace(control, method=method, trials=trials, seed_images=made.seed_images)

    controls, uses = _controls(design, images, params), params.uses
    further: dict[str, list[tuple[float | str, str, str]]] = {
        "unverified": [(share, timing, "unverified") for share, timing, _ in uses],
        "synthetic_only": [(1.0, timing, rule) for _, timing, rule in uses],
    }
    plans = [extend(control, None, uses) for control in controls]
    return plans + [extend(controls[0], name, further[name]) for name in further if name in params.synthetic_arms]


def pool_plans(design: Design, images: Path, params: Pool) -> list[Plan]:
    data = _real_data(design, images, augmented=True)
    return [
        Plan(Method("member", model=name), {name: model}, params.recipe, [data], in_pool=True)
        for name, model in params.pool.items()
    ]


def _controls(design: Design, images: Path, params: Common) -> list[Plan]:
    """The real-only arms, the augmented one first."""
    return [
        Plan(
            Method("arm", subclasses=design.decomposed, augmented=augmented),
            params.models,
            params.recipe,
            [_real_data(design, images, augmented)] * params.trials,
        )
        for augmented in {"both": (True, False), "with": (True,), "without": (False,)}[params.augment]
    ]


def _real_data(design: Design, images: Path, augmented: bool) -> list[TrainingData]:
    return [
        TrainingData(
            Examples.of(images, design.part(origin, "train"), SUBCLASS),
            Examples.of(images, design.part(origin, "val"), LABEL),
            design.parents,
            augmented,
        )
        for origin in map(design.origin, design.runs)
    ]


def _with_synthetic(data: TrainingData, synthetic: Examples, share: float | str, timing: str) -> TrainingData:
    if not len(synthetic.labels):  # the verifier accepted nothing, which the report says
        return data
    made, real = (np.bincount(part.labels, minlength=len(data.parents)) for part in (synthetic, data.real))
    shares = made / (made + real) if share == "pooled" else np.full(len(made), share)
    return replace(data, synthetic=synthetic, share=shares, synthetic_first=timing == "first")


def _fewer(data: TrainingData, limit: Callable[[np.ndarray], np.ndarray]) -> TrainingData:
    """The first real images of each class. `limit` says how many, given the size of each image's class."""
    labels = data.real.labels
    kept = rank_in_class(labels) < limit(np.bincount(labels)[labels])
    return replace(data, real=Examples([data.real.views[0].take(kept)], labels[kept]), part_of=data.real)
