"""The real images: the audit, where they went, and their crops."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from synthtrial.core.columns import IMAGE, LABEL, ROLE
from synthtrial.core.files import in_colour
from synthtrial.outputs.crop import DICE, EDGES
from synthtrial.outputs.verify import ACCEPTED, EXAMINED
from synthtrial.report.blocks import Block, Chart, Group, Heading, Notes, Pictures, Table, Text
from synthtrial.report.cautions import cautions
from synthtrial.report.charts import canvas
from synthtrial.report.charts.flow import flow
from synthtrial.report.study import Study
from synthtrial.wording import traits, words
from synthtrial.wording.account import ROLES

_CUES = {"size": "image size", "borders": "borders", "corners": "corners"}
_CROPS, _FILES = 12, 50


def blocks(study: Study) -> Iterator[Block]:
    audit = study.audit
    credit = f" Source: {audit.credit}." if audit.credit else ""
    group = "one patient with any copies of their images" if audit.patients else "one image with any copies of it"
    yield Text(f"{' '.join(study.account.described())} A group, {group}, never lies on two sides of a split.{credit}")
    yield Notes("Problems in reading the files and their labels", audit.problems[len(audit.faults) :])
    caption = "From the split on, numbers are for an average run."
    caption += " Some classifiers were fitted again with the validation images." * any(
        arm.refitted for arm in study.arms
    )
    yield Chart("flow", "Where the images went", caption, _flow(study))
    yield _audit(study)
    yield _classes(study, pd.DataFrame(study.split.counts))
    yield from _characteristics(study)
    yield Notes("Notes on the data and the split", [*audit.notes, *study.split.notes], folded=True)
    yield from _files(study)
    if study.crop.method != "none":
        yield from _crops(study)


def _files(study: Study) -> Iterator[Table]:
    rows = [(one.text, name) for one in cautions(study) for name in one.files]
    if rows:
        table, caption = pd.DataFrame(rows, columns=["Caution", "File"]), f"The first {_FILES} of each caution."
        shown = table.groupby("Caution").head(_FILES)
        caption = f"{caption} The CSV file has all." * (len(shown) < len(table))
        yield Table("files", "The files behind the cautions", caption, shown, table, 2, folded=True)


def _characteristics(study: Study) -> Iterator[Table]:
    """Age, sex and site by partition."""
    roles, shown, values = study.design.roles, [], []
    parts = {title: own for role, title in ROLES.items() if len(own := roles.loc[roles[ROLE] == role, IMAGE])}
    for column in traits.columns(study.traits):
        name, levels = words.capital(column), pd.Series(traits.levels(study.traits, column))
        if (ages := traits.years(study.traits, column)) is not None:
            spreads = (ages[own].quantile([0.5, 0.25, 0.75]).map(words.whole) for own in parts.values())
            shown.append([name, "median (quartiles)", *("{} ({} to {})".format(*one) for one in spreads)])
        counts = pd.DataFrame({title: levels[own].value_counts(sort=False) for title, own in parts.items()})
        for level, row in counts.iterrows():
            cells = (
                f"{words.decimal(n / study.runs, 1)} ({words.percent(s)})"
                for n, s in zip(row, row / counts.sum(), strict=True)
            )
            shown.append([name, str(level), *cells])
            values.append([column, level, *row / study.runs])
    if values:
        text, numbers = (pd.DataFrame(rows, columns=["Trait", "Level", *parts]) for rows in (shown, values))
        yield Table("characteristics", "Characteristics by partition", "Images in an average run.", text, numbers, 2)


def _classes(study: Study, counts: pd.DataFrame) -> Table:
    by_role = counts.pivot_table("images", LABEL, ROLE, "sum") / study.runs
    by_role = by_role[[role for role in ROLES if role in by_role]].rename(columns=ROLES)
    patients = {"Patients": study.audit.groups_by_class} if study.audit.patients else {}
    totals = pd.DataFrame({"Images": study.audit.classes} | patients)
    values = totals.join(by_role).fillna(0).rename_axis("Class")
    caption = "The partitions' columns count the images in an average run."
    caption += " Patients who share a copy of an image count as one." * (
        study.audit.groups != (study.audit.patients or study.audit.groups)
    )
    return Table("classes", "Classes", caption, values.map(words.whole).reset_index(), values.reset_index())


def _audit(study: Study) -> Table:
    audit = study.audit
    counts = {
        "Patients": audit.patients,
        "Exact copies": audit.exact_copies,
        "Near copies": audit.near_copies,
        "Patients on both sides of the given split": audit.patients_on_both_sides,
        "Images taken out of training because of that, or of copies": audit.leaked,
        "Image files that the labels do not list": audit.unlisted,
        "Images with a mask": audit.masks,
        **{f"Images from the site “{site}”": number for site, number in audit.sites.items()},
    }
    found = {check: number or 0 for check, number in counts.items() if number or "copies" in check}
    cues = {f"Class guessed from the {_CUES.get(cue, cue)} alone": score for cue, score in audit.shortcuts.items()}
    values = pd.DataFrame([*found.items(), *cues.items()], columns=["Check", "Found"])
    shown = values.assign(Found=[*map(words.whole, found.values()), *map(words.percent, cues.values())])
    caption = f"Guesses are in balanced accuracy; chance is {words.percent(1 / len(audit.classes))}."
    return Table("audit", "The audit", caption if cues else "", shown, values, half=True)


def _flow(study: Study) -> Figure:
    audit, account = study.audit, study.account

    def box(title: str, images: int, groups: int) -> tuple[str, str]:
        return title, account.sized(images, groups).replace(" of ", "\n")

    def reasons(title: str, counts: dict[str, int]) -> tuple[str, str]:
        return title, canvas.wrap(", ".join(f"{number:,} {why}" for why, number in counts.items()), 48) or "none"

    trunk = [
        (("Found", words.count(audit.found, "image")), reasons("Left out", account.left_out)),
        (box("In the study", audit.images, audit.patients or 0), reasons("Unused in a run", account.unused)),
    ]
    titles = ROLES | ({"val": "Validation, then refit"} if any(arm.refitted for arm in study.arms) else {})
    boxes = [box(titles[role], account.images(role), account.groups(role)) for role in ROLES if account.images(role)]
    made = []
    for each in study.generators:
        examined, accepted = each.acceptance[[EXAMINED, ACCEPTED]].sum() / study.runs
        verb = "taken from a folder" if each.summary.made_elsewhere else "drawn"
        lines = f"{words.whole(len(each.verified) / study.runs)} {verb}, {words.whole(examined)} examined"
        made.append((f"Synthetic: {each.name}", f"{lines}\n{words.whole(accepted)} accepted"))
    seeds = words.count(max(each.summary.seed_images for each in study.generators), "image")
    return flow(trunk, boxes, ("Seed set", seeds), made, int(study.params.gen.seed_from != "train"))


def _crops(study: Study) -> Iterator[Block]:
    crop, boxes, empty = study.crop, study.boxes, study.crop.empty
    yield Heading("Crops")
    order, caption = np.linspace(0, len(boxes) - 1, _CROPS).astype(int).tolist(), "An even sample of the images."
    if crop.method == "segment":
        agreement = "No other image has a mask, so its accuracy is unknown."
        if crop.scored:
            agreement = (
                f"On {words.count(crop.scored, 'image')} that it did not learn from, its overlap with the masks "
                f"(Dice) is {crop.dice:.3f}, and {crop.holds_region:.1%} of the crops hold the whole region."
            )
        yield Text(f"A segmenter found the region in {len(boxes) - len(empty):,} of {len(boxes):,} images. {agreement}")
        order = [*empty[: _CROPS // 3], *boxes[DICE].dropna().nsmallest(_CROPS // 3).index, *order]
        caption = "Any empty masks and the lowest Dice come first, then an even sample."
    groups = []
    for image in list(dict.fromkeys(order))[:_CROPS]:
        dice = boxes[DICE][image]
        note = "Empty mask" if image in empty else f"Dice {dice:.3f}" if pd.notna(dice) else ""
        whole = _boxed(study.whole[image], boxes.loc[image, EDGES].to_numpy(float))
        groups.append(Group(note, [whole, study.crops[image]], study.origins[image], marked=image in empty))
    yield Pictures("Each image with its box, and what the classifiers see", caption, groups, 2)


def _boxed(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    image = image[len(image) // 2] if image.ndim == 4 else image  # a volume's middle axial slice
    picture = Image.fromarray(in_colour(image)).resize((192, 192))
    ImageDraw.Draw(picture).rectangle((box * 191).tolist(), outline="#4dffea", width=2)
    return np.asarray(picture)
