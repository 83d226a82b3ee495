"""Which arms a study has, and what each one learns from.

A synthetic arm is made from its control by adding images and changing nothing else.
"""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.design import Design
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.params import ModelParams, Recipe
from synthtrial.train.keeping import keep
from synthtrial.train.params import Common, Pool, RealArms, SyntheticArms


@dataclass(frozen=True)
class Plan:
    name: str
    models: dict[str, ModelParams]
    recipe: Recipe
    trials: list[list[TrainingData]]
    """For each trial, a lesson a run. A control's trials differ only in their seeds."""
    control: str | None = None
    kind: str | None = None
    in_pool: bool = False

    @property
    def lessons(self) -> list[TrainingData]:
        return self.trials[0]


def real_plans(design: Design, images: Path, params: RealArms) -> list[Plan]:
    plans = _controls(design, images, params)
    main = plans[0] = replace(plans[0], in_pool=True)
    if design.decomposed:
        plain = _controls(design.undecomposed(), images, params)[0]
        plans = [replace(main, control=plain.name, kind="decomposition"), *plans[1:], plain]

    def variant(name: str, sampling: str, lessons: list[TrainingData]) -> Plan:
        recipe = params.recipe.model_copy(update={"sampling": sampling})
        return Plan(f"{main.name}+{name}", params.models, recipe, [lessons] * params.trials, main.name, "extra")

    variants = {
        "class_weights": ("natural", [replace(lesson, weighted_loss=True) for lesson in main.lessons]),
        "oversampling": ("balanced", main.lessons),
        "downsampling": ("natural", [replace(lesson, real=_equal_classes(lesson.real)) for lesson in main.lessons]),
    }
    return plans + [variant(name, *variants[name]) for name in variants if name in params.real_arms]


def synthetic_plans(
    design: Design, images: Path, params: SyntheticArms, generator: str, drawn: Path, verified: pd.DataFrame
) -> list[Plan]:
    kept = functools.cache(lambda rule: keep(verified, rule, drawn, next(iter(params.models.values()))))

    def extend(control: Plan, suffix: str, kind: str, uses: list[tuple[float | str, str, str]]) -> Plan:
        trials = [
            [
                _with_synthetic(
                    lesson, Examples.of(drawn, kept(rule).query(f"run == {run}"), "subclass"), share, timing
                )
                for run, lesson in enumerate(control.lessons)
            ]
            for share, timing, rule in uses
        ]
        name = control.name.replace("real", f"real+{generator}") + suffix
        return replace(control, name=name, trials=trials, control=control.name, kind=kind)

    controls, uses = _controls(design, images, params), params.uses
    plans = [extend(one, "", "augmented" if one.lessons[0].augmented else "unaugmented", uses) for one in controls]
    further: dict[str, list[tuple[float | str, str, str]]] = {
        "unverified": [(share, timing, "unverified") for share, timing, _ in uses],
        "synthetic_only": [(1.0, timing, rule) for _, timing, rule in uses],
    }
    return plans + [
        extend(controls[0], f"+{name}", "extra", further[name]) for name in further if name in params.synthetic_arms
    ]


def pool_plans(design: Design, images: Path, params: Pool) -> list[Plan]:
    lessons = _lessons(design, images, augmented=True)
    return [
        Plan(f"member:{name}", {name: model}, params.recipe, [lessons], in_pool=True)
        for name, model in params.pool.items()
    ]


def _controls(design: Design, images: Path, params: Common) -> list[Plan]:
    """The real-only arms, the augmented one first."""
    base = "real+sub" if design.decomposed else "real"
    return [
        Plan(
            base + "+aug" * augmented,
            params.models,
            params.recipe,
            [_lessons(design, images, augmented)] * params.trials,
        )
        for augmented in {"both": (True, False), "with": (True,), "without": (False,)}[params.augment]
    ]


def _lessons(design: Design, images: Path, augmented: bool) -> list[TrainingData]:
    return [
        TrainingData(
            Examples.of(images, design.part(origin, "train"), "subclass"),
            Examples.of(images, design.part(origin, "val"), "label"),
            design.parents,
            augmented,
        )
        for origin in map(design.origin, design.runs)
    ]


def _with_synthetic(lesson: TrainingData, synthetic: Examples, share: float | str, timing: str) -> TrainingData:
    if not len(synthetic.labels):  # the verifier accepted nothing, which the report says
        return lesson
    made, real = (np.bincount(part.labels, minlength=len(lesson.parents)) for part in (synthetic, lesson.real))
    shares = made / (made + real) if share == "pooled" else np.full(len(made), share)
    return replace(lesson, synthetic=synthetic, share=shares, synthetic_first=timing == "first")


def _equal_classes(examples: Examples) -> Examples:
    labels = pd.Series(examples.labels)
    kept = (labels.groupby(labels).cumcount() < labels.value_counts().min()).to_numpy()
    return Examples([examples.views[0].take(kept)], examples.labels[kept])
