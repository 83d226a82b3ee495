"""Training every selector of every run: on real images (RAS), on each generator's (SAS), and on both."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from synthtrial.compute.jobs import Job, advance, run_jobs
from synthtrial.core.seeds import seed_for
from synthtrial.outputs.methods import RAS, Method
from synthtrial.select.params import SelectParams
from synthtrial.select.selectors import fit_selectors, label_examples
from synthtrial.select.sources import Evidence
from synthtrial.select.systems import Member, Selection, System

Examples = dict[Method, Evidence | None]
"""What the selectors of each source learn from in one run."""


def examples_of(
    sources: list[Method], evidence: dict[tuple[Method, int], Evidence], run: int, params: SelectParams
) -> Examples:
    own = {one: found.first(params.max_images) if (found := evidence.get((one, run))) else None for one in sources}
    real = own.get(RAS)
    mixed = {
        Method("mix", one.generator): real + made if real and made else real for one, made in own.items() if one != RAS
    }
    return own | (mixed if params.mix else {})


def learn_selectors(
    examples: list[Examples],
    pools: list[list[Member]],
    queries: list[np.ndarray],
    params: SelectParams,
    seed: int,
) -> list[dict[Method, list[System]]]:
    """For each run, the selectors of each source. One without images falls back to the pool's first member."""
    cells = {}
    for run, own in enumerate(examples):
        for source, evidence in own.items():
            for labelling in params.labellings if evidence else ():
                assert evidence
                own_seed = seed_for(seed, "select", run, labelling)
                rows, members = label_examples(evidence.opinions, evidence.labels, labelling, own_seed)
                cells[run, source, labelling] = (evidence.descriptors, rows, members, own_seed, params.components)
    jobs = [
        Job(
            f"{source.name}, run {run}", pick, (params.selectors, queries[run], *arguments), steps=len(params.selectors)
        )
        for (run, source, _), arguments in cells.items()
    ]
    folders = dict(zip(cells, run_jobs("Selectors", jobs), strict=True))

    def system(run: int, source: Method, labelling: str, selector: str) -> System:
        method = replace(source, selector=selector, labelling=labelling)
        if (key := (run, source, labelling)) not in cells:
            return System(method, pools[run][:1])
        return System(method, pools[run], Selection(selector, *cells[key], np.load(folders[key] / f"{selector}.npy")))

    return [
        {
            source: [
                system(run, source, labelling, name) for labelling in params.labellings for name in params.selectors
            ]
            for source in own
        }
        for run, own in enumerate(examples)
    ]


def pick(
    out: Path,
    selectors: list[str],
    queries: np.ndarray,
    descriptors: np.ndarray,
    rows: np.ndarray,
    members: np.ndarray,
    seed: int,
    components: int | None,
) -> None:
    """A job: `SELECTOR.npy`, with the member that it picks for each query."""
    fitted = fit_selectors(selectors, descriptors[rows], members, seed, components)
    for name, selector in zip(selectors, fitted, strict=True):
        np.save(out / f"{name}.npy", selector.predict(queries))
        advance()
