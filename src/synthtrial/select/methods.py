"""Every method that a study scores, by its name, and what each is compared with."""

from dataclasses import dataclass

from synthtrial.core.arms import Arm
from synthtrial.select.choosing import Reserve
from synthtrial.select.systems import Member, System


@dataclass(frozen=True)
class Field:
    """One run's systems."""

    arms: list[tuple[Arm, System]]
    pool: list[Member]
    selectors: dict[str, list[System]]
    """By source."""
    stacks: list[System]
    dynamic: list[System]


def methods_of(field: Field, reserve: Reserve) -> dict[str, System]:
    """One run's systems by the name that they are scored under."""
    singles = [System(f"member:{member.name}", [member]) for member in field.pool]
    vote = System("pool_vote", field.pool)
    # Validation images come from the training source, so they cannot show how fragile an unaugmented model is
    # elsewhere, and would often prefer one. A tuned threshold was fitted on them.
    control = next(arm for arm, _ in field.arms if arm.in_pool)
    eligible = {arm.name: one for arm, one in field.arms if arm.augmented == control.augmented and not arm.tuned}
    combined = {one.name: one for one in field.stacks}
    combined |= {source: reserve.highest(systems) for source, systems in field.selectors.items()}
    rivals = {one.name: one for one in singles} | eligible | combined

    others = [vote, *(one for _, one in field.arms), *field.dynamic]
    others += [one for systems in field.selectors.values() for one in systems]
    others += [System(f"{arm.name}@{one.name}", [one]) for arm, own in field.arms if _votes(arm) for one in own.members]
    chosen = {"best_member": reserve.highest(singles), "best": reserve.best(vote, list(rivals.values()))}
    if len(field.pool) > 1:
        chosen["best_combination"] = reserve.highest([vote, *combined.values()])
    if field.dynamic:
        chosen["best_dynamic"] = reserve.highest(field.dynamic)
    for source, systems in field.selectors.items():
        by_labelling: dict[str, list[System]] = {}
        for one in systems:
            by_labelling.setdefault(one.name.rpartition(":")[2], []).append(one)
        chosen |= {f"{source}:best:{labelling}": reserve.highest(own) for labelling, own in by_labelling.items()}
    return rivals | {one.name: one for one in others} | chosen


def comparisons_of(field: Field, sizes: dict[str, int]) -> list[dict[str, object]]:
    """`sizes` has the images that each source's selectors learn from in an average run."""
    arms = [arm for arm, _ in field.arms]
    rows = [(arm.name, arm.control, arm.kind, arm.images) for arm in arms if arm.control]
    for arm in filter(_votes, arms):
        rows += [
            (f"{arm.name}@{one}", f"{arm.control}@{one}", "model", arm.images) for one in arm.models if arm.control
        ]
    on_trial = [arm for arm in arms if arm.kind == "augmented"]
    rows += [(arm.name, on_trial[0].name, "generators", arm.images) for arm in on_trial[1:]]
    real = {"real": arms[0].images["real"], "seed": 0, "synthetic": 0}
    for source, systems in field.selectors.items():
        counts = real | {"seed": sizes["ras"], "synthetic": sizes.get(f"sas{source[3:]}", 0)}
        rows.append((source, "best_member", "selector", counts))
        if source != "ras":
            rows.append((source, "ras", "selection", counts))
            pairs = zip(systems, field.selectors["ras"], strict=True)
            rows += [(ours.name, ras.name, "selector", counts) for ours, ras in pairs]
    if len(field.pool) > 1:
        combined = ["pool_vote", *(one.name for one in field.stacks + field.dynamic), "best_combination"]
        combined += [*["best_dynamic"] * bool(field.dynamic), "best", "oracle"]
        rows += [(name, "best_member", "combination", real) for name in combined]
    if field.dynamic:
        rows += [("best_combination", "best_dynamic", "combination", real)]
    return [dict(zip(("method", "control", "kind", "images"), row, strict=True)) for row in rows]


def _votes(arm: Arm) -> bool:
    """Whether the arm has several models. Each is then also scored alone, as the papers do."""
    return len(arm.models) > 1 and not arm.tuned
