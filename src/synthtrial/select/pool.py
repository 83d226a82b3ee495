"""The pool, which is made of trained arms."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from synthtrial.core.design import Design
from synthtrial.nets.training import predict_all
from synthtrial.outputs.train import Arm
from synthtrial.select.params import SelectParams
from synthtrial.select.systems import Member, System, scored_rows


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
