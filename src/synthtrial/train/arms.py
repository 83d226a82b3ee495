"""Which arms a study has, and what each one learns from.

A synthetic arm is made from its control by adding images and changing nothing else.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.design import Design
from synthtrial.nets.fitting import Examples, Lesson
from synthtrial.nets.params import Model, Recipe
from synthtrial.train.params import Common, Pool, RealArms, SyntheticArms


@dataclass(frozen=True)
class Plan:
    name: str
    models: dict[str, Model]
    recipe: Recipe
    lessons: list[Lesson]
    """One a run."""
    control: str | None = None
    kind: str | None = None
    in_pool: bool = False


def real_plans(design: Design, images: Path, params: RealArms) -> list[Plan]:
    plans = _controls(design, images, params)
    main = plans[0] = replace(plans[0], in_pool=True)
    if design.decomposed:
        plain = _controls(design.undecomposed(), images, params)[0]
        plans = [replace(main, control=plain.name, kind="decomposition"), *plans[1:], plain]

    def variant(name: str, sampling: str, lessons: list[Lesson]) -> Plan:
        recipe = params.recipe.model_copy(update={"sampling": sampling})
        return Plan(f"{main.name}+{name}", params.models, recipe, lessons, main.name, "extra")

    variants = {
        "class_weights": ("natural", [replace(lesson, weighted_loss=True) for lesson in main.lessons]),
        "oversampling": ("balanced", main.lessons),
        "downsampling": ("natural", [replace(lesson, real=_equal_classes(lesson.real)) for lesson in main.lessons]),
    }
    return plans + [variant(name, *variants[name]) for name in variants if name in params.real_arms]


def synthetic_plans(
    design: Design, images: Path, params: SyntheticArms, generator: str, drawn: Path, verified: pd.DataFrame
) -> list[Plan]:
    def extend(control: Plan, suffix: str, kind: str, column: str, share: float | str) -> Plan:
        tables = [verified[(verified["run"] == run) & verified[column]] for run in design.runs]
        lessons = [
            _with_synthetic(lesson, Examples.of(drawn, table, "subclass"), share)
            for lesson, table in zip(control.lessons, tables, strict=True)
        ]
        name = control.name.replace("real", f"real+{generator}") + suffix
        return replace(control, name=name, lessons=lessons, control=control.name, kind=kind)

    controls = _controls(design, images, params)
    plans = [
        extend(
            control,
            "",
            "augmented" if control.lessons[0].augmented else "unaugmented",
            "accepted",
            params.synthetic_share,
        )
        for control in controls
    ]
    if "unverified" in params.synthetic_arms:
        plans.append(extend(controls[0], "+unverified", "extra", "unverified", params.synthetic_share))
    if "synthetic_only" in params.synthetic_arms:
        plans.append(extend(controls[0], "+synthetic_only", "extra", "accepted", 1.0))
    return plans


def pool_plans(design: Design, images: Path, params: Pool) -> list[Plan]:
    lessons = _lessons(design, images, augmented=True)
    return [
        Plan(f"member:{name}", {name: model}, params.recipe, lessons, in_pool=True)
        for name, model in params.pool.items()
    ]


def _controls(design: Design, images: Path, params: Common) -> list[Plan]:
    """The real-only arms, the augmented one first."""
    base = "real+sub" if design.decomposed else "real"
    return [
        Plan(base + "+aug" * augmented, params.models, params.recipe, _lessons(design, images, augmented))
        for augmented in {"both": (True, False), "with": (True,), "without": (False,)}[params.augment]
    ]


def _lessons(design: Design, images: Path, augmented: bool) -> list[Lesson]:
    return [
        Lesson(
            Examples.of(images, design.part(run, "train"), "subclass"),
            Examples.of(images, design.part(run, "val"), "label"),
            design.parents,
            augmented,
        )
        for run in design.runs
    ]


def _with_synthetic(lesson: Lesson, synthetic: Examples, share: float | str) -> Lesson:
    if not len(synthetic.labels):  # the verifier accepted nothing, which the report says
        return lesson
    made, real = (np.bincount(part.labels, minlength=len(lesson.parents)) for part in (synthetic, lesson.real))
    shares = made / (made + real) if share == "pooled" else np.full(len(made), share)
    return replace(lesson, synthetic=synthetic, share=shares)


def _equal_classes(examples: Examples) -> Examples:
    labels = pd.Series(examples.labels)
    kept = (labels.groupby(labels).cumcount() < labels.value_counts().min()).to_numpy()
    return Examples([examples.views[0].take(kept)], examples.labels[kept])
