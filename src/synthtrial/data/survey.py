"""A quick look at a source, from which `synthtrial init` chooses parameters."""

import statistics
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from synthtrial.core.columns import GROUP, IMAGE, LABEL, TRAIT
from synthtrial.core.params import validate
from synthtrial.core.terminal import notices
from synthtrial.data.decoding.decode import open_image, square
from synthtrial.data.decoding.depth import Unreadable
from synthtrial.data.decoding.params import Scaling
from synthtrial.data.decoding.volumes import open_volume
from synthtrial.data.finding.entries import Remarks
from synthtrial.data.finding.gather import gather
from synthtrial.data.finding.labels import Unlabelled
from synthtrial.data.finding.locate import local_path
from synthtrial.data.finding.patients import join, linked
from synthtrial.data.finding.series import mostly_volumes
from synthtrial.data.params import DataParams
from synthtrial.data.reading import downloads_folder
from synthtrial.outputs.fetch import FAMILY, GIVEN, LEAKED

_SAMPLE, _VOLUMES = 24, 5


@dataclass(frozen=True, eq=False)
class Survey:
    values: dict[str, object]
    """Values for `DataParams`, where its defaults do not do. Local paths are absolute."""
    manifest: pd.DataFrame
    """As `fetch` will write it, as far as paths, tables and headers tell: copies are not found yet."""
    has_masks: bool
    side: int
    """The median of the shorter side, or of a volume's middle one, in a sample."""
    channels: int
    public: str | None
    """The name of the public set, if it is one."""
    volumes: bool = False

    @property
    def classes(self) -> dict[str, int]:
        """Images a class."""
        return dict(sorted(Counter(self.manifest[LABEL]).items()))

    @property
    def test_images(self) -> int:
        return int((self.manifest[GIVEN] == "test").sum())


def survey(
    source: str, labels: str | None = None, *, given: Mapping[str, object] | None = None, downloads: Path | None = None
) -> Survey:
    """List the source and open a few images.

    `given` holds further `DataParams` values, such as a preset's. Without the new study's `downloads` folder, a URL
    is downloaded here and again by `fetch`.
    """
    values = {**(given or {}), "source": str(path.resolve()) if (path := local_path(source)) else source}
    if labels:
        values["labels"] = str(table.resolve()) if (table := Path(labels).expanduser()).exists() else labels
    params = validate(values, DataParams, "data")
    with downloads_folder() as temporary:
        try:
            gathered = gather(params, downloads or temporary, Remarks(), params.size)
        except Unlabelled as error:
            if not error.pattern or params.label_pattern:
                raise
            notices.print(f"The classes seem to be in the file names. Check data.label_pattern: {error.pattern}")
            params = params.model_copy(update={"label_pattern": error.pattern})
            gathered = gather(params, downloads or temporary, Remarks(), params.size)
        entries, listing, sample = gathered.study, gathered.listing, []
        volumes = mostly_volumes(entries)
        for entry in entries[:: max(1, len(entries) // (_VOLUMES if volumes else _SAMPLE))]:
            with suppress(Unreadable):  # `fetch` lists these, all at once
                if volumes:
                    sample.append((sorted(open_volume(entry.pixels, 8, "stretch", Scaling(), entry.masks).shape)[1], 1))
                    continue
                opened = open_image(entry.pixels, 32)
                sample.append((min(opened.width, opened.height), square(opened, 32, "stretch").shape[2]))
    if listing.label_pattern:
        values["label_pattern"] = listing.label_pattern
    if listing.patient_pattern:
        values["patient_pattern"] = listing.patient_pattern
    groups = join(len(entries), linked([entry.keys for entry in entries]))
    columns = [
        {LABEL: one.label, GIVEN: one.given} | {TRAIT + key: one.meta[key] for key in one.meta} for one in entries
    ]
    rows = range(len(entries))
    return Survey(
        values=values,
        manifest=pd.DataFrame(columns).assign(**{IMAGE: rows}, **{FAMILY: rows}, **{GROUP: groups}, **{LEAKED: False}),
        has_masks=not volumes and any(entry.masks for entry in entries),
        side=statistics.median_low([side for side, _ in sample] or [params.size]),
        channels=max((channels for _, channels in sample), default=1 if volumes else 3),
        public=listing.public.name if listing.public else None,
        volumes=volumes,
    )
