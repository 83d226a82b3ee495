"""The quality figures of each run's accepted images."""

from pathlib import Path

import pandas as pd

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import GROUP, IMAGE, LABEL, RUN
from synthtrial.core.files import read_json, write_json
from synthtrial.outputs.generate import SEEN
from synthtrial.outputs.verify import ACCEPTED, REAL, SYNTHETIC, Overall, QualitySummary, StandardFid, VerifyOutput
from synthtrial.quality.assess import Labelled, assess_all
from synthtrial.quality.inception import standard_fid
from synthtrial.quality.membership import membership
from synthtrial.verify.params import VerifyParams


def measure(images: Path, verified: pd.DataFrame, settings: VerifyParams, out: VerifyOutput) -> None:
    real, drawn = out.generated.real.load(), out.generated.images
    sets, parts = {}, []
    for run, own in real.groupby(RUN):
        accepted, seen = verified[(verified[RUN] == run) & verified[ACCEPTED]], own[own[SEEN]]
        sets[f"run {run}"] = (
            Labelled(Rows.of(drawn, accepted), accepted[LABEL].to_numpy(int)),
            _real(images, seen),
            _real(images, own[~own[SEEN]]),
        )
        parts.append((run, accepted[IMAGE].to_numpy(), seen[IMAGE].to_numpy()))
    folders = assess_all(settings.encoder, sets)
    tables: dict[str, list[pd.DataFrame]] = {"quality": [], "pca": [], "nearest": [], "attack": []}
    for (run, synthetic_rows, real_rows), folder in zip(parts, folders, strict=True):
        found = {name: pd.read_parquet(folder / f"{name}.parquet").assign(**{RUN: run}) for name in tables}
        nearest = found["nearest"]
        nearest[SYNTHETIC], nearest[REAL] = synthetic_rows[nearest[SYNTHETIC]], real_rows[nearest[REAL]]
        for name, table in found.items():
            tables[name].append(table)
    scores = pd.concat(tables.pop("attack"), ignore_index=True)
    for name, by_run in tables.items():
        getattr(out, name).save(pd.concat(by_run))
    out.summary.save([QualitySummary(**read_json(folder / "summary.json")) for folder in folders])
    standard = None
    if settings.standard_fid:
        first = tuple(each.images for each in sets["run 0"][:2])
        [folder] = run_jobs("Standard FID", [Job("run 0", _standard_fid, first, steps=sum(map(len, first)))])
        standard = StandardFid(**read_json(folder / "fid.json"))
    out.overall.save(Overall(membership(scores), standard))


def _standard_fid(out: Path, synthetic: Rows, real: Rows) -> None:
    write_json(out / "fid.json", vars(standard_fid(synthetic, real)))


def _real(images: Path, table: pd.DataFrame) -> Labelled:
    return Labelled(Rows.of(images, table), table[LABEL].to_numpy(int), table[GROUP].to_numpy(int))
