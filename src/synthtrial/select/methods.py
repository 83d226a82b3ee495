"""Every method that a study scores, and what each is compared with."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from synthtrial.nets.params import superseded
from synthtrial.outputs.methods import BEST, BEST_MEMBER, ORACLE, RAS, VOTE, Comparison, Method
from synthtrial.outputs.train import Arm
from synthtrial.select.arms import comparisons_of_arms, methods_of_arms, pair
from synthtrial.select.choosing import HeldOut
from synthtrial.select.systems import Member, System

BEST_COMBINATION, BEST_DYNAMIC = Method("best_combination"), Method("best_dynamic")


@dataclass(frozen=True)
class Candidates:
    """One run's systems."""

    arms: list[tuple[Arm, System]]
    pool: list[Member]
    selectors: dict[Method, list[System]]
    """By source."""
    stacks: list[System]
    dynamic: list[System]


def methods_of(run: Candidates, held_out: HeldOut, named: str | None) -> dict[Method, System]:
    """One run's systems, by the method that they are scored as. `named` is a member that the user wants shipped."""
    singles = [System(Method("member", model=member.name), [member]) for member in run.pool]
    silent = superseded({member.name: member.fitted.frozen for member in run.pool if member.fitted.frozen})
    vote = System(VOTE, [member for member in run.pool if member.finalist and member.name not in silent] or run.pool)
    # Validation images come from the training source, so they cannot show how fragile an unaugmented model is
    # elsewhere, and would often prefer one. An arm with a tuned threshold was fitted on them. Neither may be shipped.
    augmented = next(arm.method.augmented for arm, _ in run.arms if arm.in_pool)
    eligible = {arm.method: one for arm, one in run.arms if arm.method.augmented == augmented and not arm.tuned}
    eligible = {method: one for method, one in eligible.items() if method.variant != "half_real"}
    combined = {one.method: one for one in run.stacks}
    combined |= {source: held_out.highest(systems) for source, systems in run.selectors.items()}
    rivals = {one.method: one for one in singles} | eligible | combined

    others = [vote, *methods_of_arms(run.arms).values(), *run.dynamic]
    others += [one for systems in run.selectors.values() for one in systems]
    chosen = {BEST_MEMBER: held_out.highest(singles), BEST: held_out.best(vote, list(rivals.values()))}
    if named:
        chosen[BEST] = rivals[Method("member", model=named)]
    if len(run.pool) > 1:
        chosen[BEST_COMBINATION] = held_out.highest([vote, *combined.values()])
    if run.dynamic:
        chosen[BEST_DYNAMIC] = held_out.highest(run.dynamic)
    for source, systems in run.selectors.items():
        for labelling in dict.fromkeys(one.method.labelling for one in systems):
            alike = [one for one in systems if one.method.labelling == labelling]
            chosen[replace(source, selector="best", labelling=labelling)] = held_out.highest(alike)
    return rivals | {one.method: one for one in others} | chosen


def comparisons_of(run: Candidates, sizes: dict[Method, int]) -> Iterator[Comparison]:
    """`sizes` has the images that each source's selectors learn from in an average run."""
    yield from comparisons_of_arms([arm for arm, _ in run.arms])
    real = {"real": run.arms[0][0].images["real"], "seed": 0, "synthetic": 0}
    for source, systems in run.selectors.items():
        counts = real | {"seed": sizes[RAS], "synthetic": sizes.get(replace(source, kind="sas"), 0)}
        yield pair(source, BEST_MEMBER, "selector", counts)
        if source != RAS:
            yield pair(source, RAS, "selection", counts)
            yield from (pair(one.method, one.method.control, "selector", counts) for one in systems)
    if len(run.pool) > 1:
        combined = [VOTE, *(one.method for one in run.stacks + run.dynamic), BEST_COMBINATION]
        combined += [*[BEST_DYNAMIC] * bool(run.dynamic), BEST, ORACLE]
        yield from (pair(method, BEST_MEMBER, "combination", real) for method in combined)
    if run.dynamic:
        yield pair(BEST_COMBINATION, BEST_DYNAMIC, "combination", real)
