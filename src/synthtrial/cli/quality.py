"""`synthtrial quality`: quality, diversity and copying for anyone's two folders."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from synthtrial.core.columns import LABEL, RUN
from synthtrial.core.errors import UserError
from synthtrial.core.terminal import console, notices
from synthtrial.nets.params import Encoder

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from synthtrial.outputs.verify import Overall, QualitySummary

CLOSEST = 10
_BACKBONE = Encoder.model_fields["backbone"]


def quality(
    real: Annotated[Path, Argument(help="The images that the generator saw, with or without a folder a class.")],
    synthetic: Annotated[Path, Argument(help="The images that it made, laid out the same way.")],
    unseen: Annotated[Path | None, Option(help="Real images of other patients, which it never saw.")] = None,
    encoder: Annotated[str, Option(help=_BACKBONE.description)] = _BACKBONE.default,
    size: Annotated[int, Option(min=16, max=2048, help="Side that images are read and encoded at.")] = 128,
    most: Annotated[int, Option(min=2, help="Images a side in each class's comparisons.")] = 500,
    patient_pattern: Annotated[str | None, Option(metavar="REGEX", help="The patient in a real image's path.")] = None,
    standard_fid: Annotated[bool, Option("--standard-fid", help="Also the Inception FID that papers print.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every flagged pair.")] = False,
) -> None:
    """Measure how close synthetic images are to real ones, how varied they are, and whether they are copies."""
    import numpy as np

    from synthtrial.compute import hardware
    from synthtrial.data.reading import read_folder
    from synthtrial.nets.backbones import check_name
    from synthtrial.outputs.fetch import ORIGIN
    from synthtrial.outputs.verify import COPY, REAL, SIMILARITY, SYNTHETIC, Overall
    from synthtrial.quality import inception
    from synthtrial.quality.assess import Labelled, measure
    from synthtrial.quality.membership import membership

    network = Encoder(backbone=encoder, size=size)
    if not network.has_folder:
        check_name(encoder)
    hardware.configure(hardware.threads() * hardware.workers())
    paths = {"synthetic": synthetic, "real": real} | ({"unseen": unseen} if unseen else {})
    read = {role: read_folder(path, size, volumes=None) for role, path in paths.items()}
    if len({images.ndim for images, _ in read.values()}) > 1:
        raise UserError("Some of these folders hold volumes and others flat images. Compare like with like.")
    tables = {role: table for role, (_, table) in read.items()}
    classes = _align_classes(tables)
    sets, first = {}, 0
    for role, (images, table) in read.items():
        patients = (
            first + _patients(table[ORIGIN], patient_pattern) if patient_pattern and role != "synthetic" else None
        )
        sets[role] = Labelled(images, table[LABEL].map(classes.index).to_numpy(int), patients)
        first += len(table)  # no two folders share a patient's number
    sets.setdefault("unseen", Labelled(sets["real"].images[:0], np.empty(0, int)))
    with notices.status("Measuring"):
        standard = inception.standard_fid(sets["synthetic"].images, sets["real"].images) if standard_fid else None
        found = measure(network, sets["synthetic"], sets["real"], sets["unseen"], most=most)
    overall = Overall(membership(found.attack.assign(**{RUN: 0})), standard)
    by_class = found.quality.drop(columns=LABEL).set_axis(classes)
    columns = {"synthetic": SYNTHETIC, "real": REAL}
    pairs = found.nearest.assign(
        **{column: tables[role][ORIGIN].to_numpy()[found.nearest[column]] for role, column in columns.items()}
    ).sort_values([COPY, SIMILARITY], ascending=False)
    if as_json:
        report = (
            asdict(found.summary)
            | asdict(overall)
            | {
                "classes": json.loads(by_class.to_json(orient="index")),
                "copies": json.loads(pairs.query(COPY).drop(columns=COPY).to_json(orient="records")),
            }
        )
        print(json.dumps(report, indent=2, allow_nan=False))
    else:
        _show(found.summary, overall, by_class, pairs)


def _align_classes(tables: dict[str, pd.DataFrame]) -> list[str]:
    """Give every table the real folder's class names, or one class for all where the folders' classes do not match."""
    from synthtrial.data.finding.entries import spelling

    known = {spelling(label): label for label in tables["real"][LABEL]}
    for table in tables.values():
        table[LABEL] = [known.get(spelling(label), label) for label in table[LABEL]]
    names = [set(table[LABEL]) for table in tables.values()]
    classes = sorted(set.union(*names))
    if "" in classes or not set.intersection(*names):
        if len(classes) > 1:
            notices.print("The folders do not have matching class subfolders, so all images count as one class.")
        for table in tables.values():
            table[LABEL] = "all"
        return ["all"]
    if lone := sorted(set(tables["real"][LABEL]) ^ set(tables["synthetic"][LABEL])):
        notices.print(f"Only copying is measured for classes that one folder lacks: {', '.join(lone)}.")
    return classes


def _patients(origins: pd.Series, pattern: str) -> np.ndarray:
    """A number for each image's patient. An image that the pattern misses is a patient of its own."""
    import re

    import numpy as np

    from synthtrial.data.finding.entries import Entry
    from synthtrial.data.finding.patients import keys

    try:
        found = keys([Entry(origin, Path(origin)) for origin in origins], pattern)
    except re.error as error:
        raise UserError(f"--patient-pattern '{pattern}' is not a regular expression: {error.msg}") from None
    if not any(found):
        raise UserError(f"--patient-pattern '{pattern}' matches no path, such as '{origins.iloc[0]}'.")
    if missed := found.count(""):
        notices.print(f"--patient-pattern misses {missed} of {len(found)} images. Each counts as its own patient.")
    return np.unique([key or origin for key, origin in zip(found, origins, strict=True)], return_inverse=True)[1]


def _show(summary: QualitySummary, overall: Overall, by_class: pd.DataFrame, pairs: pd.DataFrame) -> None:
    import pandas as pd

    from synthtrial.outputs.verify import COLLAPSED, COMPARED, COPY, FIGURES, FLOOR
    from synthtrial.quality.encoded import TRANSFERS

    def table(rows: pd.DataFrame, *, index: bool) -> None:
        console.print(rows.to_string(index=index, na_rep="-", float_format="{:.4g}".format) + "\n", soft_wrap=True)

    console.print(f"Encoder: {summary.encoder} at {summary.size} px\n")
    for name, row in by_class.iterrows():
        collapsed = pd.notna(row[COLLAPSED]) and row[COLLAPSED]
        warning = ". MODE COLLAPSE: far less varied than real images" if collapsed else ""
        console.print(f"{name}: {row[COMPARED]} images a side{warning}", style="bold")
        figures = {"synthetic": [row[key] for key in FIGURES], "real floor": [row[key + FLOOR] for key in FIGURES]}
        table(pd.DataFrame(figures, index=FIGURES).T, index=True)
    if (standard := overall.standard_fid) and standard.fid is not None:
        counts = f"{standard.synthetic:,} synthetic and {standard.real:,} real images"
        console.print(f"Standard Inception FID: {standard.fid:.1f}, from {counts}\n", style="bold")
    if summary.tested_on:
        console.print(f"Balanced accuracy, on real images {summary.tested_on} by the generator", style="bold")
        for key in TRANSFERS:
            console.print(f"{key.replace('_', ' ').replace(' test', ', test')}: {getattr(summary, key):.3f}")
        console.print()
    if leak := overall.membership:
        auc = f"AUC {leak.auc.value:.2f} (95% CI {leak.auc.ci_low:.2f} to {leak.auc.ci_high:.2f})"
        console.print(f"Membership inference: {auc}", style="bold")
        console.print(f"From {leak.seen} seen and {leak.unseen} unseen patients. Chance is 0.5.\n")
    else:
        console.print("Membership inference needs --unseen, with five or more patients.\n")
    console.print(f"Copies: {pairs[COPY].sum()} of {len(pairs)} ({summary.copy_rate:.1%})", style="bold")
    if summary.copy_threshold is None:
        console.print("There are too few real images to calibrate on, so only identical images are flagged.")
    else:
        kind = "unseen real images" if summary.copy_baseline == "unseen" else "real images left out in turn"
        console.print(f"The same rule flags {summary.copy_rate_unseen:.1%} of {kind}.")
    console.print("This is a measurement, not a privacy guarantee. The closest pairs:")
    table(pairs.head(CLOSEST), index=False)
