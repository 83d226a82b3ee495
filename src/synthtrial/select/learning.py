"""Training every selector of every run: on real images (RAS), on each generator's (SAS), and on both."""

from pathlib import Path

import numpy as np

from synthtrial.compute.jobs import Job, advance, run_jobs
from synthtrial.core.seeds import seed_for
from synthtrial.select.params import SelectParams
from synthtrial.select.selectors import fit_selectors, label_examples
from synthtrial.select.sources import Evidence
from synthtrial.select.systems import Member, Selection, System


def lessons_of(
    names: list[str], evidence: dict[tuple[str, int], Evidence], runs: range, params: SelectParams
) -> list[dict[str, Evidence | None]]:
    """For each run, what the selectors of each source learn from. `mix:G` joins `ras` and `sas:G`."""
    lessons = []
    for run in runs:
        own = {name: found.first(params.max_images) if (found := evidence.get((name, run))) else None for name in names}
        real = own["ras"]
        mixed = {f"mix{name[3:]}": real + made if real and made else real for name, made in list(own.items())[1:]}
        lessons.append(own | (mixed if params.mix else {}))
    return lessons


def learn_selectors(
    lessons: list[dict[str, Evidence | None]],
    pools: list[list[Member]],
    queries: list[np.ndarray],
    params: SelectParams,
    seed: int,
) -> list[dict[str, list[System]]]:
    """For each run, the selectors of each source. One without images falls back to the pool's first member."""
    cells = {}
    for run, own in enumerate(lessons):
        for source, lesson in own.items():
            for labelling in params.labellings if lesson else ():
                assert lesson
                own_seed = seed_for(seed, "select", run, labelling)
                rows, members = label_examples(lesson.opinions, lesson.labels, labelling, own_seed)
                cells[run, source, labelling] = (lesson.descriptors, rows, members, own_seed, params.components)
    jobs = [
        Job(f"{source}, run {run}", pick, (params.selectors, queries[run], *taught), steps=len(params.selectors))
        for (run, source, _), taught in cells.items()
    ]
    folders = dict(zip(cells, run_jobs("Selectors", jobs), strict=True))

    def system(run: int, source: str, labelling: str, selector: str) -> System:
        name = f"{source}:{selector}:{labelling}"
        if (key := (run, source, labelling)) not in cells:
            return System(name, pools[run][:1])
        return System(name, pools[run], Selection(selector, *cells[key], np.load(folders[key] / f"{selector}.npy")))

    return [
        {
            source: [
                system(run, source, labelling, name) for labelling in params.labellings for name in params.selectors
            ]
            for source in own
        }
        for run, own in enumerate(lessons)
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
