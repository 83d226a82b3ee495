"""The trained arms: their answers, and what each is compared with. None of it needs the pool, or torch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.columns import IMAGE, ROLE, RUN
from synthtrial.core.design import Design
from synthtrial.core.files import open_images, side_of
from synthtrial.nets.fitted import Fitted
from synthtrial.nets.params import Encoder
from synthtrial.outputs.methods import Comparison, Method
from synthtrial.outputs.train import ARM, MODEL_NAME, Arm, TrainOutput
from synthtrial.select.systems import Member, System, answers_of, scored


def load_arms(design: Design, trained: Sequence[TrainOutput], images: Path) -> list[tuple[Arm, list[System]]]:
    """Each arm of the `train` stages, with its system in each run that trained it."""
    columns, side = [str(label) for label in range(len(design.classes))], side_of(open_images(images))
    orders = [scored(design, run)[IMAGE] for run in design.runs]
    loaded = []
    for output in trained:
        for arm in output.arms.load():
            table = output.probabilities.load(filters=[(ARM, "==", arm.method.name)])
            systems = []
            for run in range(table[RUN].max() + 1):
                members = []
                for name, own in table[table[RUN] == run].groupby(MODEL_NAME, sort=False):
                    model = arm.models.get(str(name), {})
                    frozen = Encoder.among(model).sized(side) if model.get("frozen") else None
                    weights = output.weights(arm, str(name), arm.stored_as(design, run))
                    ordered = own.set_index(IMAGE).loc[orders[run], columns]
                    finalist = not arm.finalist or arm.finalist[run]
                    members.append(Member(str(name), Fitted(weights, frozen), ordered.to_numpy(), finalist))
                systems.append(System(arm.method, members))
            loaded.append((arm, systems))
    return loaded


def in_run(arms: list[tuple[Arm, list[System]]], run: int) -> list[tuple[Arm, System]]:
    return [(arm, systems[run]) for arm, systems in arms if arm.method.kind == "arm"]


def methods_of_arms(arms: list[tuple[Arm, System]]) -> dict[Method, System]:
    systems = [own for _, own in arms]
    for arm, own in arms:
        systems += [System(replace(arm.method, model=one.name), [one]) for one in own.members if _votes(arm)]
    return {one.method: one for one in systems}


def predictions_of(design: Design, arms: list[tuple[Arm, list[System]]]) -> pd.DataFrame:
    """For the test images of every run."""
    asked = [scored(design, run) for run in design.runs]
    return pd.concat(
        answers_of(methods_of_arms(in_run(arms, run)), own, np.flatnonzero(own[ROLE] == "test"), design.classes)
        for run, own in enumerate(asked)
    )


def comparisons_of_arms(trained: list[Arm]) -> Iterator[Comparison]:
    arms = {arm.method: arm for arm in trained}
    controlled = [arm for method, arm in arms.items() if method.control in arms and method.variant != "half_real"]
    yield from (pair(arm.method, arm.method.control, _kind(arm.method), arm.images) for arm in controlled)
    for half in (method for method in arms if method.variant == "half_real"):
        full = replace(half, variant=None)
        yield pair(full, half, "yardstick", arms[full].images)
    for arm in filter(_votes, controlled):
        for alone in (replace(arm.method, model=model) for model in arm.models):
            yield pair(alone, alone.control, "model", arm.images)
    on_trial = [arm for arm in controlled if _kind(arm.method) == "augmented"]
    yield from (pair(arm.method, on_trial[0].method, "generators", arm.images) for arm in on_trial[1:])


def pair(method: Method, control: Method | None, kind: str, images: dict[str, int]) -> Comparison:
    assert control
    return Comparison(method.name, control.name, kind, images, method.generator)


def _kind(arm: Method) -> str:
    """Of an arm's comparison with its control."""
    if arm.variant:
        return "extra"
    return "decomposition" if not arm.generator else "augmented" if arm.augmented else "unaugmented"


def _votes(arm: Arm) -> bool:
    """Whether the arm has several models. Each is then also scored alone, as the papers do."""
    return len(arm.models) > 1 and not arm.tuned
