"""From the arms and the generators' images to the one table of predictions that `stat_test` reads."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.core.arms import Arm
from synthtrial.core.design import Design
from synthtrial.core.files import open_images, write_json
from synthtrial.select.choosing import Reserve
from synthtrial.select.learning import Source, learn_selectors
from synthtrial.select.params import SelectParams
from synthtrial.select.systems import System, load_arms, scored


def select(
    design: Design,
    images: Path,
    trained: list[Path],
    seeds: pd.DataFrame,
    synthetic: list[Source],
    params: SelectParams,
    seed: int,
    out: Path,
) -> None:
    """Write every method's answers, and what `best` is in each run. `seeds` is the real seed set of each run.

    - `predictions.parquet`: method, run, image, role (test or external), prediction and p_CLASS.
    - `comparisons.json`: method, control, kind and images, for each comparison.
    - `validation.parquet`: method, run, score (balanced accuracy on the reserve) and system (what it stands for).
    - `picks.parquet`: method, run, member, share (of test images). `sources.parquet`: see `learn_selectors`.
    - `best.json`: for each run its system, members (name and weights) and selector, whose examples lie beside it.
    """
    arms = load_arms(design, trained, open_images(images).shape[1])
    pools = [[member for arm, systems in arms if arm.in_pool for member in systems[run].members] for run in design.runs]
    sources = [
        replace(source, table=source.table.groupby(["run", "label"]).head(params.max_images))
        for source in [Source("ras", images, seeds), *synthetic]
        if params.selectors and len(pools[0]) > 1
    ]
    selectors, on_sources = (
        learn_selectors(design, images, pools, sources, params, seed) if sources else ({}, pd.DataFrame())
    )
    out.mkdir(parents=True, exist_ok=True)
    predictions, validation, picks, best = [], [], [], []
    for run in design.runs:
        asked = scored(design, run)
        free = asked[(asked["role"] == "val") & ~asked["group"].isin(seeds.loc[seeds["run"] == run, "group"])]
        reserve = Reserve(free.index.to_numpy(), free["label"].to_numpy(int), free["group"].to_numpy(int))
        own = {source.name: selectors[source.name, run] for source in sources}
        methods = _methods([(arm, systems[run]) for arm, systems in arms], own, reserve)
        tested = (asked["role"] != "val").to_numpy()
        for name, system in methods.items():
            chances = pd.DataFrame(system.probabilities, columns=design.classes)
            table = asked[["run", "image", "role"]].assign(method=name, prediction=chances.idxmax(axis=1))
            predictions.append(table.join(chances.add_prefix("p_"))[tested])
            validation.append((name, run, reserve.score(system) if len(free) else np.nan, system.name))
            if system.selection:
                shares = np.bincount(system.selection.picks[tested], minlength=len(system.members)) / tested.sum()
                picks += [(name, run, member.name, share) for member, share in zip(system.members, shares, strict=True)]
        best.append(_describe(methods["best"], run, params, out))
    pd.concat(predictions).to_parquet(out / "predictions.parquet", index=False)
    pd.DataFrame(validation, columns=["method", "run", "score", "system"]).to_parquet(out / "validation.parquet")
    pd.DataFrame(picks, columns=["method", "run", "member", "share"]).to_parquet(out / "picks.parquet")
    on_sources.to_parquet(out / "sources.parquet")
    write_json(out / "best.json", best)
    write_json(out / "comparisons.json", _comparisons([arm for arm, _ in arms], sources, selectors, len(design.runs)))


def _methods(arms: list[tuple[Arm, System]], selectors: dict[str, list[System]], reserve: Reserve) -> dict[str, System]:
    """One run's systems by the name that they are scored under."""
    pool = [member for arm, system in arms if arm.in_pool for member in system.members]
    singles = [System(f"member:{member.name}", [member]) for member in pool]
    default = System("pool_vote", pool)
    # Validation images come from the training source, so they cannot show how fragile an unaugmented model is
    # elsewhere, and would often prefer one. A tuned threshold was fitted on them.
    control = next(arm for arm, _ in arms if arm.in_pool)
    eligible = {arm.name: system for arm, system in arms if arm.augmented == control.augmented and not arm.tuned}
    rivals = {system.name: system for system in singles} | eligible
    rivals |= {source: reserve.highest(systems) for source, systems in selectors.items()}
    others = [system for _, system in arms] + [one for systems in selectors.values() for one in systems]
    others += [System(f"{arm.name}@{one.name}", [one]) for arm, system in arms if _votes(arm) for one in system.members]
    chosen = {"best_member": reserve.highest(singles), "best": reserve.best(default, list(rivals.values()))}
    return rivals | {system.name: system for system in [default, *others]} | chosen


def _votes(arm: Arm) -> bool:
    """Whether the arm has several models. Each is then also scored alone, as the papers do."""
    return len(arm.models) > 1 and not arm.tuned


def _describe(system: System, run: int, params: SelectParams, out: Path) -> dict[str, object]:
    members = [{"name": member.name, "weights": member.fitted.weights.as_posix()} for member in system.members]
    selector = None
    if selection := system.selection:
        examples = shutil.copyfile(selection.examples, out / f"selector-{run}.safetensors")
        selector = {"name": selection.selector, "seed": selection.seed, "examples": examples.as_posix()}
        selector["encoder"] = params.encoder.model_dump()
    return {"system": system.name, "members": members, "selector": selector}


def _comparisons(
    arms: list[Arm], sources: list[Source], selectors: dict[tuple[str, int], list[System]], runs: int
) -> list[dict[str, object]]:
    rows = [(arm.name, arm.control, arm.kind, arm.images) for arm in arms if arm.control]
    for arm in filter(_votes, arms):
        rows += [
            (f"{arm.name}@{one}", f"{arm.control}@{one}", "model", arm.images) for one in arm.models if arm.control
        ]
    on_trial = [arm for arm in arms if arm.kind == "augmented"]
    rows += [(arm.name, on_trial[0].name, "generators", arm.images) for arm in on_trial[1:]]
    for source in sources:
        sizes = [round(len(each.table) / runs) for each in (sources[0], source)]
        counts = {"real": arms[0].images["real"], "seed": sizes[0], "synthetic": sizes[1] * (source is not sources[0])}
        rows.append((source.name, "best_member", "selector", counts))
        if source is not sources[0]:
            rows.append((source.name, "ras", "selection", counts))
            pairs = zip(selectors[source.name, 0], selectors["ras", 0], strict=True)
            rows += [(sas.name, ras.name, "selector", counts) for sas, ras in pairs]
    return [dict(zip(("method", "control", "kind", "images"), row, strict=True)) for row in rows]
