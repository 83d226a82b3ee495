"""Training every selector of every run, on real images (RAS) and on each generator's (SAS)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from synthtrial.compute.jobs import Job, advance, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.design import Design
from synthtrial.core.seeds import seed_for
from synthtrial.nets.inference import layer_means, load_encoder
from synthtrial.nets.params import Encoder
from synthtrial.nets.training import predict_all
from synthtrial.select.params import SelectParams
from synthtrial.select.selectors import fit_selector, label_examples
from synthtrial.select.systems import Member, Selection, System


@dataclass(frozen=True)
class Source:
    """Images that selectors learn from: `ras`, or `sas:GENERATOR`. The table has run, image and label."""

    name: str
    images: Path
    table: pd.DataFrame


def learn_selectors(
    design: Design, images: Path, pools: list[list[Member]], sources: list[Source], params: SelectParams, seed: int
) -> tuple[dict[tuple[str, int], list[System]], pd.DataFrame]:
    """The selectors of each source and run, and each member's accuracy on each source (source, run, member, accuracy).

    Where a source has no images in a run, its selectors cannot be trained and fall back to the pool's first member.
    """
    cells = [(source, run, source.table[source.table["run"] == run]) for source in sources for run in design.runs]
    taught = [(source, run, table) for source, run, table in cells if len(table)]
    rows = [Rows.of(source.images, table) for source, _, table in taught]
    asked = [(member.fitted, own) for (_, run, _), own in zip(taught, rows, strict=True) for member in pools[run]]
    answers = iter(predict_all("The pool on the selectors' images", asked))
    parts = [
        Rows.of(images, design.part(run, *roles)) for run in design.runs for roles in (["val"], ["test", "external"])
    ]
    jobs = [Job("descriptors", describe, (params.encoder, own), steps=len(own)) for own in rows + parts]
    described = [folder / "descriptors.npy" for folder in run_jobs("Descriptors", jobs)]

    jobs, fits, accuracy = [], [], []
    for (source, run, table), descriptors in zip(taught, described, strict=False):
        opinions, labels = np.stack([next(answers) for _ in pools[run]]), table["label"].to_numpy(int)
        hits = (opinions.argmax(-1) == labels).mean(1)
        accuracy += [(source.name, run, member.name, hit) for member, hit in zip(pools[run], hits, strict=True)]
        to_pick_for = described[len(rows) + 2 * run :][:2]
        for labelling in params.labellings:
            own_seed = seed_for(seed, "select", run, labelling)
            arguments = (
                params.selectors,
                descriptors,
                *label_examples(opinions, labels, labelling, own_seed),
                to_pick_for,
                own_seed,
            )
            jobs.append(Job(f"{source.name}, run {run}", pick, arguments, steps=len(params.selectors)))
            fits.append((source.name, run, labelling, own_seed))
    systems: dict[tuple[str, int], list[System]] = {}
    for (name, run, labelling, own_seed), out in zip(fits, run_jobs("Selectors", jobs), strict=True):
        for selector, picks in zip(params.selectors, np.load(out / "picks.npy"), strict=True):
            selection = Selection(selector, out / "examples.safetensors", own_seed, picks)
            systems.setdefault((name, run), []).append(System(f"{name}:{selector}:{labelling}", pools[run], selection))
    for source, run, _ in cells:
        names = [
            f"{source.name}:{selector}:{labelling}" for labelling in params.labellings for selector in params.selectors
        ]
        systems.setdefault((source.name, run), [System(name, pools[run][:1]) for name in names])
    return systems, pd.DataFrame(accuracy, columns=["source", "run", "member", "accuracy"])


def describe(out: Path, encoder: Encoder, images: Rows) -> None:
    """A job: `descriptors.npy`."""
    np.save(out / "descriptors.npy", layer_means(load_encoder(encoder, images.shape[1]), images))


def pick(
    out: Path,
    selectors: list[str],
    descriptors: Path,
    rows: np.ndarray,
    members: np.ndarray,
    asked: list[Path],
    seed: int,
) -> None:
    """A job: `picks.npy` as (selector, asked image), and `examples.safetensors`, to refit a selector from."""
    examples, queries = np.load(descriptors)[rows], np.concatenate([np.load(file) for file in asked])
    picks = []
    for name in selectors:
        picks.append(fit_selector(name, examples, members, seed).predict(queries))
        advance()
    np.save(out / "picks.npy", np.stack(picks))
    save_file({"descriptors": examples, "members": np.ascontiguousarray(members)}, out / "examples.safetensors")
