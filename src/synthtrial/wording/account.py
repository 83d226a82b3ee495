"""The one account of a study's images, from which the report, the manuscript and the model card take their counts."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from synthtrial.core.columns import GROUP, IMAGE, ROLE, RUN
from synthtrial.outputs.fetch import Audit
from synthtrial.outputs.split import SplitSummary
from synthtrial.wording import words

ROLES = {"train": "Training", "val": "Validation", "reserve": "Reserve", "test": "Test", "external": "External"}


@dataclass(frozen=True)
class Account:
    audit: Audit
    split: SplitSummary
    roles: pd.DataFrame

    @property
    def runs(self) -> int:
        return self.roles[RUN].nunique()

    @property
    def left_out(self) -> dict[str, int]:
        """Before the study, by reason."""
        audit = self.audit
        reasons = {"excluded": audit.excluded, "unreadable": audit.skipped, "outside the subset": audit.outside_subset}
        return {reason: number for reason, number in reasons.items() if number}

    @property
    def unused(self) -> dict[str, int]:
        """In an average run, by reason. With `images`, they add up to the study's."""
        known = {"for a leak": self.split.leaked, "as copies in a test set": self.split.copies}
        rest = self.audit.images - sum(map(self.images, ROLES))
        # Where runs test different images, a copy that one run leaves unscored is another's to train on.
        known = known if self.split.scheme == "given" else {"for a leak": self.split.leaked}
        reasons = known | {"by caps or the split's rules": rest - sum(known.values())}
        return {reason: number for reason, number in reasons.items() if number > 0}

    def images(self, role: str) -> int:
        """In an average run."""
        return round((self.roles[ROLE] == role).sum() / self.runs)

    def groups(self, role: str) -> int:
        """In an average run."""
        return round(len(self.roles[self.roles[ROLE] == role].drop_duplicates([RUN, GROUP])) / self.runs)

    def distinct(self, *roles: str, runs: int | None = None) -> pd.DataFrame:
        """A row for each image that has one of the roles in any run, or in any of the first `runs`."""
        rows = self.roles[self.roles[ROLE].isin(roles) & (self.roles[RUN] < (runs or self.runs))]
        return rows.drop_duplicates(IMAGE)

    def learned_from(self, refitted: list[bool]) -> pd.DataFrame:
        """A row for each image behind the saved model. `refitted` says which runs also learned from validation."""
        again = self.roles[RUN].isin([run for run, did in enumerate(refitted) if did]) & (self.roles[ROLE] == "val")
        return pd.concat([self.distinct("train", runs=len(refitted)), self.roles[again]]).drop_duplicates(IMAGE)

    def sized(self, images: int, groups: int) -> str:
        """Only a data set with a patient key has patients."""
        return words.count(images, "image") + f" of {words.count(groups, 'patient')}" * bool(self.audit.patients)

    def size_of(self, rows: pd.DataFrame) -> str:
        return self.sized(len(rows), rows[GROUP].nunique())

    def described(self) -> Iterator[str]:
        """The data set in sentences, with every image that was removed."""
        audit, split = self.audit, self.split
        if self.left_out:
            reasons = words.listed(f"{number:,} {reason}" for reason, number in self.left_out.items())
            yield f"Of {audit.found:,} images found, we left out {reasons}."
        kind = "volumes" if audit.volumes else f"{'grey' if audit.channels == 1 else 'colour'} images"
        kind += ", drawn by a program," * audit.drawn
        whose = f" of {words.count(audit.patients, 'patient')}" if audit.patients else ""
        classes = words.listed(f"{name} ({number:,})" for name, number in audit.classes.items())
        yield f"The study had {audit.images:,} {kind}{whose} in the classes {classes}."
        if audit.unlisted:
            yield f"We did not use {words.count(audit.unlisted, 'further image file')} without a label."
        if split.leaked:
            yield (
                f"We removed {words.count(split.leaked, 'image')} from training and validation, for sharing a "
                f"{'patient or a ' * bool(audit.patients)}copy with a set that was used for scoring."
            )
        if split.copies:
            yield f"Copies within a test set were scored once, which left out {words.count(split.copies, 'image')}."
