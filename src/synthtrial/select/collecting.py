"""From the arms and the generators' images to the one table of predictions that `stat_test` reads."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from synthtrial.core.columns import GROUP, LABEL, ROLE, RUN
from synthtrial.core.design import Design
from synthtrial.outputs.files import Table
from synthtrial.outputs.generate import SEEN, GenerateOutput
from synthtrial.outputs.methods import BEST, ORACLE, Method
from synthtrial.outputs.select import BestSystem, SelectOutput
from synthtrial.outputs.train import TrainOutput
from synthtrial.outputs.verify import VerifyOutput
from synthtrial.select.arms import in_run, load_arms, methods_of_arms
from synthtrial.select.calibration import combine, fit_temperature
from synthtrial.select.choosing import HeldOut
from synthtrial.select.combining import dynamic_systems, stacking
from synthtrial.select.learning import examples_of, learn_selectors
from synthtrial.select.methods import Candidates, comparisons_of, methods_of
from synthtrial.select.params import SelectParams
from synthtrial.select.pool import pools_of
from synthtrial.select.sources import describe_scored, gather, real_source, synthetic_source
from synthtrial.select.systems import System, answers_of, scored


def select(
    whole: Design,
    pool_runs: int | None,
    images: Path,
    generators: list[str],
    params: SelectParams,
    seed: int,
    out: SelectOutput,
) -> None:
    """The arms are scored in every run, and the pool and the systems that are made of it in the first `pool_runs`."""
    arms, design = load_arms(whole, TrainOutput.all(generators), images), whole.first(pool_runs)
    seeds = GenerateOutput(generators[0]).real.load().query(SEEN)  # the same for all generators
    pools, validations = pools_of(design, images, arms, params), [design.scored(run)[0] for run in design.runs]
    several, real = len(pools[0]) > 1, real_source(design, images, seeds, params)
    synthetic = [synthetic_source(VerifyOutput(name).synthetic()) for name in generators]
    sources = [real, *synthetic] if params.selectors and several else []
    dynamic = params.dynamic if several else []
    evidence = gather(sources, pools, params.encoder)
    queries = describe_scored(design, images, params.encoder) if sources or dynamic else []
    examples = [examples_of([one.method for one in sources], evidence, run, params) for run in design.runs]
    selectors = learn_selectors(examples, pools, queries, params, seed)
    peers = dynamic_systems([*dynamic], pools, validations, queries, params.components) if dynamic else []

    learned_from = pd.concat([seeds, real.table])
    tables: dict[Table, list[pd.DataFrame]] = defaultdict(list)
    best = []
    for run, (pool, validation) in enumerate(zip(pools, validations, strict=True)):
        stacks = [stacking(pool, validation)] if params.stacking and several else []
        # The further members are scored as the pool has them, which may be at a snapshot or not at all.
        candidates = Candidates(in_run(arms, run), pool, selectors[run], stacks, peers[run] if peers else [])
        held_out = _held_out(design, run, learned_from)
        methods = methods_of(candidates, held_out, params.best)
        chosen = methods[BEST]
        temperature = fit_temperature(chosen.probabilities[held_out.positions], held_out.labels)
        methods[BEST] = replace(chosen, answers=combine(chosen.probabilities[None], temperature=temperature))
        best.append(_describe(chosen, temperature, params, out.examples(run)))
        for file, table in _tabulate(design, run, methods, held_out, out).items():
            tables[file].append(table)

        labels = validation[LABEL].to_numpy(int)
        answered = {"validation": ([member.probabilities[: len(labels)] for member in pool], labels)}
        answered |= {
            source.name: ([*one.opinions], one.labels) for (source, own), one in evidence.items() if own == run
        }
        accuracy = [
            (source, run, member.name, (opinion.argmax(1) == truth).mean())
            for source, (opinions, truth) in answered.items()
            for member, opinion in zip(pool, opinions, strict=True)
        ]
        tables[out.sources].append(out.sources.of(accuracy))
    for run in whole.runs[len(pools) :]:
        later = _tabulate(whole, run, methods_of_arms(in_run(arms, run)), _held_out(whole, run, learned_from), out)
        for file in (out.predictions, out.held_out):
            tables[file].append(later[file])
    for file, parts in tables.items():
        file.save(pd.concat(parts))
    out.best.save(best)
    out.methods.save({one.name: one for one in [*methods, *(arm.method for arm, _ in arms), ORACLE]})
    sizes = {
        source: round(np.mean([len(found.labels) if (found := own[source]) else 0 for own in examples]))
        for source in examples[0]
    }
    out.comparisons.save(list(comparisons_of(candidates, sizes)))


def _held_out(design: Design, run: int, learned_from: pd.DataFrame) -> HeldOut:
    validation = design.scored(run)[0]
    free = validation[~validation[GROUP].isin(learned_from.loc[learned_from[RUN] == run, GROUP])]
    return HeldOut(free.index.to_numpy(), free[LABEL].to_numpy(int), free[GROUP].to_numpy(int))


def _tabulate(
    design: Design, run: int, methods: dict[Method, System], held_out: HeldOut, out: SelectOutput
) -> dict[Table, pd.DataFrame]:
    asked = scored(design, run)
    tested = np.flatnonzero(asked[ROLE].isin(["test", "external"]))
    chosen_among = {method: system for method, system in methods.items() if not method.labelling}
    return {
        out.predictions: answers_of(methods, asked, tested, design.classes),
        out.held_out: answers_of(chosen_among, asked, held_out.positions, design.classes),
        out.validation: out.validation.of(
            (method.name, run, held_out.score(system) if len(held_out.labels) else np.nan, system.method.name)
            for method, system in methods.items()
        ),
        out.picks: out.picks.of(
            (method.name, run, member.name, (system.selection.picks[tested] == number).mean())
            for method, system in methods.items()
            if system.selection
            for number, member in enumerate(system.members)
        ),
    }


def _describe(system: System, temperature: float, params: SelectParams, examples: Path) -> BestSystem:
    selector = None
    if chosen := system.selection:
        examples.parent.mkdir(parents=True, exist_ok=True)
        save_file(
            {"descriptors": chosen.descriptors[chosen.rows], "members": np.ascontiguousarray(chosen.members)}, examples
        )
        selector = {"name": chosen.selector, "seed": chosen.seed, "examples": examples.as_posix()}
        selector |= {"encoder": params.encoder.model_dump(), "components": chosen.components}
    stack = {"weight": system.stack[0].tolist(), "bias": system.stack[1].tolist()} if system.stack else None
    members = [{"name": member.name, "weights": member.fitted.weights.as_posix()} for member in system.members]
    return BestSystem(system.method.name, members, selector, stack, temperature)
