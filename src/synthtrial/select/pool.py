"""The trained arms, and the pool that is made of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from synthtrial.core.columns import IMAGE, RUN
from synthtrial.core.design import Design
from synthtrial.core.files import open_images, side_of
from synthtrial.nets.params import Encoder
from synthtrial.nets.training import Fitted, predict_all
from synthtrial.outputs.train import ARM, MODEL_NAME, Arm, TrainOutput
from synthtrial.select.params import SelectParams
from synthtrial.select.systems import Member, System, scored, scored_rows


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


def pools_of(
    design: Design, images: Path, arms: list[tuple[Arm, list[System]]], params: SelectParams
) -> list[list[Member]]:
    """Each run's members, without those that are left out, and at the snapshot that is asked for."""
    pools = [
        [
            one
            for arm, systems in arms
            if arm.in_pool
            for one in systems[run].members
            if one.name not in params.leave_out
        ]
        for run in design.runs
    ]
    if not params.snapshot:
        return pools
    pools = [[replace(one, fitted=one.fitted.snapshot(params.snapshot)) for one in pool] for pool in pools]
    parts = [scored_rows(design, images, run) for run in design.runs]
    asked = [(one.fitted, rows) for pool, own in zip(pools, parts, strict=True) for one in pool for rows in own]
    answers = iter(predict_all("The pool at its snapshot", asked))
    return [
        [replace(one, probabilities=np.concatenate([next(answers) for _ in own])) for one in pool]
        for pool, own in zip(pools, parts, strict=True)
    ]
