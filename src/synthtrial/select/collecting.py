"""From the arms and the generators' images to the one table of predictions that `stat_test` reads."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from synthtrial.core.design import Design
from synthtrial.core.files import write_json
from synthtrial.select.calibration import combine, fit_temperature
from synthtrial.select.choosing import Reserve
from synthtrial.select.combining import dynamic_systems, stacking
from synthtrial.select.learning import learn_selectors, lessons_of
from synthtrial.select.methods import Field, comparisons_of, methods_of
from synthtrial.select.params import SelectParams
from synthtrial.select.pool import load_arms, pools_of
from synthtrial.select.sources import Source, describe_scored, gather, real_source
from synthtrial.select.systems import System, scored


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
    - `held_out.parquet`: method, run, image, label (an index), group, prediction and p_CLASS, where choices are made.
    - `comparisons.json`: method, control, kind and images, for each comparison.
    - `validation.parquet`: method, run, score (balanced accuracy on those images) and system (what it stands for).
    - `picks.parquet`: method, run, member, share (of test images).
    - `sources.parquet`: source (`validation`, `ras` or `sas:G`), run, member, accuracy.
    - `best.json`: for each run its system, members (name and weights), stack, temperature and selector, whose
      examples lie beside it.
    """
    arms = load_arms(design, trained, images)
    pools, validations = pools_of(design, images, arms, params), [design.scored(run)[0] for run in design.runs]
    several, real = len(pools[0]) > 1, real_source(design, images, seeds, params)
    sources = [real, *synthetic] if params.selectors and several else []
    dynamic = params.dynamic if several else []
    evidence = gather(sources, pools, params.encoder)
    queries = describe_scored(design, images, params.encoder) if sources or dynamic else []
    lessons = lessons_of([one.name for one in sources], evidence, design.runs, params) if sources else [{}] * len(pools)
    selectors = learn_selectors(lessons, pools, queries, params, seed)
    peers = dynamic_systems([*dynamic], pools, validations, queries, params.components) if dynamic else []

    out.mkdir(parents=True, exist_ok=True)
    learned_from = pd.concat([seeds, real.table])
    tables: dict[str, list[pd.DataFrame]] = {}
    best = []
    for run, pool in enumerate(pools):
        stacks = [stacking(pool, validations[run])] if params.stacking and several else []
        # The further members are scored as the pool has them, which may be at a snapshot or not at all.
        own_arms = [(arm, systems[run]) for arm, systems in arms if not arm.name.startswith("member:")]
        field = Field(own_arms, pool, selectors[run], stacks, peers[run] if peers else [])
        free = validations[run][~validations[run]["group"].isin(learned_from.loc[learned_from["run"] == run, "group"])]
        reserve = Reserve(free.index.to_numpy(), free["label"].to_numpy(int), free["group"].to_numpy(int))
        methods = methods_of(field, reserve)
        chosen = methods["best"]
        temperature = fit_temperature(chosen.probabilities[reserve.positions], reserve.labels)
        methods["best"] = replace(chosen, answers=combine(chosen.probabilities[None], temperature=temperature))
        best.append(_describe(chosen, run, params, out) | {"temperature": temperature})

        labels = validations[run]["label"].to_numpy(int)
        judged = {"validation": ([member.probabilities[: len(labels)] for member in pool], labels)}
        judged |= {name: ([*one.opinions], one.labels) for (name, own), one in evidence.items() if own == run}
        accuracy = [
            (source, run, member.name, (opinion.argmax(1) == truth).mean())
            for source, (opinions, truth) in judged.items()
            for member, opinion in zip(pool, opinions, strict=True)
        ]
        found = _tabulate(design, run, methods, reserve)
        found["sources"] = pd.DataFrame(accuracy, columns=["source", "run", "member", "accuracy"])
        for name, table in found.items():
            tables.setdefault(name, []).append(table)
    for name, parts in tables.items():
        pd.concat(parts).to_parquet(out / f"{name}.parquet", index=False)
    write_json(out / "best.json", best)
    sizes = {
        name: round(np.mean([len(lesson.labels) if (lesson := own[name]) else 0 for own in lessons]))
        for name in lessons[0]
    }
    write_json(out / "comparisons.json", comparisons_of(field, sizes))


def _tabulate(design: Design, run: int, methods: dict[str, System], reserve: Reserve) -> dict[str, pd.DataFrame]:
    asked = scored(design, run)
    tested = np.flatnonzero(asked["role"].isin(["test", "external"]))

    def answers(positions: np.ndarray, columns: list[str], names: list[str]) -> pd.DataFrame:
        chances = np.concatenate([methods[name].probabilities[positions] for name in names])
        table = asked[columns].iloc[np.tile(positions, len(names))].assign(method=np.repeat(names, len(positions)))
        table["prediction"] = np.take(design.classes, chances.argmax(1))
        table[[f"p_{name}" for name in design.classes]] = chances.astype(np.float32)
        return table

    summaries = [name for name in methods if name.count(":") < 2]
    validation = [
        (name, run, reserve.score(system) if len(reserve.labels) else np.nan, system.name)
        for name, system in methods.items()
    ]
    picks = [
        (name, run, member.name, (system.selection.picks[tested] == number).mean())
        for name, system in methods.items()
        if system.selection
        for number, member in enumerate(system.members)
    ]
    return {
        "predictions": answers(tested, ["run", "image", "role"], [*methods]),
        "held_out": answers(reserve.positions, ["run", "image", "label", "group"], summaries),
        "validation": pd.DataFrame(validation, columns=["method", "run", "score", "system"]),
        "picks": pd.DataFrame(picks, columns=["method", "run", "member", "share"]),
    }


def _describe(system: System, run: int, params: SelectParams, out: Path) -> dict[str, object]:
    members = [{"name": member.name, "weights": member.fitted.weights.as_posix()} for member in system.members]
    selector = None
    if chosen := system.selection:
        examples = out / f"selector-{run}.safetensors"
        save_file(
            {"descriptors": chosen.descriptors[chosen.rows], "members": np.ascontiguousarray(chosen.members)}, examples
        )
        selector = {"name": chosen.selector, "seed": chosen.seed, "examples": examples.as_posix()}
        selector |= {"encoder": params.encoder.model_dump(), "components": chosen.components}
    stack = {"weight": system.stack[0].tolist(), "bias": system.stack[1].tolist()} if system.stack else None
    return {"system": system.name, "members": members, "selector": selector, "stack": stack}
