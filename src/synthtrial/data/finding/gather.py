"""Which images a study uses: its source, external test set and mask set, listed, labelled and thinned out."""

from dataclasses import dataclass
from pathlib import Path

from synthtrial.core.errors import UserError
from synthtrial.data.finding import choose
from synthtrial.data.finding.entries import Entry, Listing, Remarks, some, spelling
from synthtrial.data.finding.labels import require_classes, require_labels, unify
from synthtrial.data.finding.listing import list_source
from synthtrial.data.finding.params import PHANTOM, SourceParams
from synthtrial.data.finding.patients import LOCAL

_MASK_SET_PATIENTS = 40


@dataclass(frozen=True)
class Gathered:
    listing: Listing
    """The main source, as found."""
    study: list[Entry]
    """The main source's images that are kept, then the external ones."""
    mask_set: list[Entry]
    found: int
    excluded: int
    outside_subset: int


def gather(params: SourceParams, downloads: Path, remarks: Remarks, side: int) -> Gathered:
    """`side` is that of the phantom's drawn images."""
    drawn = params.source == PHANTOM
    listing = Listing(_draw(params.phantom_patients, side, 0)) if drawn else list_source(params, downloads, remarks)
    own = listing.entries
    external = _other(params, params.external, "external", downloads, remarks) if params.external else []
    mask_set = _mask_set(params, downloads, remarks, side)
    found = len(own) + len(external)
    if params.exclude:
        own, external, mask_set = choose.without_excluded(Path(params.exclude).expanduser(), own, external, mask_set)
    excluded = found - len(own) - len(external)
    if params.exclude and not excluded:
        remarks.notes.append("The list in data.exclude names none of the study's images.")

    _settle_split(own, params, remarks)
    for entry in external:
        entry.given = "external"
    # A row whose file is missing is listed with the unreadable ones, whatever else is wrong with it.
    for entries, what in ((own, params.source), (external, "data.external")):
        require_labels([e for e in entries if e.label or not isinstance(e.pixels, Path) or e.pixels.exists()], what)
    _unify(own, external, remarks)
    if params.subset:
        own = choose.subset(own, dict(params.subset))
        external = [entry for entry in external if spelling(entry.label) in map(spelling, params.subset)]
    if not own:
        raise UserError(f"{params.exclude} (data.exclude) lists every image, so none is left.")
    if all(entry.label for entry in own):  # before the slow work, and again after it, if files were skipped
        require_classes(own)
    return Gathered(listing, own + external, mask_set, found, excluded, found - excluded - len(own) - len(external))


def _draw(patients: int, side: int, seed: int) -> list[Entry]:
    from synthtrial.data.finding.phantom import draw

    drawing = draw(patients, side, seed)
    rows = enumerate(zip(drawing.images, drawing.masks, drawing.labels, drawing.patients, strict=True))
    return [
        Entry(f"{patient}-eye-{row % 2}", image, label, patient, (f"{seed} {patient}",), masks=(mask,))
        for row, (image, mask, label, patient) in rows
    ]


def _other(params: SourceParams, source: str, key: str, downloads: Path, remarks: Remarks) -> list[Entry]:
    """A second source. Its origins start with its key, so that they never collide with the study's."""
    said = Remarks()
    alone = params.model_copy(update={"source": source, "checksum": None, "labels": None, "given_split": "ignore"})
    listing = list_source(alone, downloads, said, main=False, labelled=key == "external")
    for entry in listing.entries:
        entry.origin = f"{key}:/{entry.origin}"
        entry.keys = tuple(f"{key}:{one}" if one.startswith(LOCAL) else one for one in entry.keys)
    remarks.notes += [f"In data.{key}: {note}" for note in said.notes]
    remarks.problems += [f"In data.{key}: {problem}" for problem in said.problems]
    return listing.entries


def _mask_set(params: SourceParams, downloads: Path, remarks: Remarks, side: int) -> list[Entry]:
    if not params.masks:
        return _draw(_MASK_SET_PATIENTS, side, 1) if params.source == PHANTOM else []
    entries = _other(params, params.masks, "masks", downloads, remarks)
    if not any(entry.masks for entry in entries):
        raise UserError(
            f"{params.masks} (data.masks) holds no masks. Put them in masks/ beside images/ under the same names,"
            " or add a table with the columns path and mask."
        )
    if bare := [entry.origin for entry in entries if not entry.masks]:
        remarks.problems.append(f"Left out of the mask set, having no mask: {some(bare)}.")
    return [entry for entry in entries if entry.masks]


def _settle_split(entries: list[Entry], params: SourceParams, remarks: Remarks) -> None:
    placed = any(entry.given not in ("", "external") for entry in entries)
    if params.given_split == "ignore":
        remarks.notes.append("Pooled all images, whatever split the source gives (data.given_split).")
        for entry in entries:
            entry.given = ""
    elif placed and (
        loose := [e.origin for e in entries if not e.given and (not isinstance(e.pixels, Path) or e.pixels.exists())]
    ):
        raise UserError(
            f"The source gives a split, but not for {some(loose, 10)}. Put them in train, val or test, list them in"
            " data.exclude, or set data.given_split to ignore."
        )


def _unify(own: list[Entry], external: list[Entry], remarks: Remarks) -> None:
    """The main source decides how a class is spelled."""
    for entry, label in zip(own, unify([entry.label for entry in own], remarks), strict=True):
        entry.label = label
    spelled = {spelling(label): label for label in {entry.label for entry in own}}
    for entry in external:
        entry.label = spelled.get(spelling(entry.label), entry.label)
    sited = [entry for entry in own + external if "site" in entry.meta]
    for entry, site in zip(sited, unify([entry.meta["site"] for entry in sited], remarks), strict=True):
        entry.meta["site"] = site
