"""The part of the `data` section that says which images there are, and whose."""

import re
from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from synthtrial.core.params import Section

PHANTOM = "phantom"
ROLES = ("path", "label", "patient", "split", "mask", "site")
"""What a table's column can mean. Each has a `<role>_column` parameter."""
Meaning = Literal["positive", "negative", "exclude"]


class SourceParams(Section):
    source: str = Field(
        default=PHANTOM,
        min_length=1,
        description="Folder, zip, tar, table, .npz, URL, a public set's name, or phantom (drawn)",
    )
    checksum: str | None = Field(default=None, description="sha256:... or md5:... of the source file; a URL needs one")
    labels: str | None = Field(
        default=None, description="CSV, TSV or xlsx table with a path and a label for each image"
    )
    path_column: str | None = Field(default=None, description="The table's column of image files; null finds it")
    label_column: str | None = Field(default=None, description="The table's column of classes; null finds it")
    patient_column: str | None = Field(default=None, description="The table's column of patients; null finds it")
    split_column: str | None = Field(default=None, description="The table's column of train/val/test; null finds it")
    mask_column: str | None = Field(default=None, description="The table's column of mask files; null finds it")
    site_column: str | None = Field(default=None, description="The table's column of hospitals; null finds it")
    finding: str | None = Field(
        default=None, description="In a table with several findings an image: the one to tell from all the rest"
    )
    uncertain: Meaning | None = Field(
        default=None, description="What -1 means in the finding's column: positive, negative, or exclude the image"
    )
    blank: Meaning | None = Field(default=None, description="What an empty cell means there, in the same words")
    label_pattern: str | dict[str, str] | None = Field(
        default=None, description="Label in the file name: a regex such as _(benign|malignant), or class: regex"
    )
    patient_pattern: str | None = Field(
        default=None, description="Regex for the patient in a file's path; null looks for one, none does not"
    )
    slices: Literal["stack", "separate"] = Field(
        default="stack", description="stack the slices of a DICOM series into one volume, or keep them separate"
    )
    series: str | None = Field(
        default=None, description="Regex for the description or path of the series to use; all makes each a case"
    )
    given_split: Literal["keep", "ignore"] = Field(
        default="keep", description="keep the source's own train/val/test split, or ignore it and pool the images"
    )
    external: str | None = Field(
        default=None, description="Folder or archive with a test set from elsewhere, scored apart"
    )
    masks: str | None = Field(
        default=None, description="Folder or archive with other images and their masks, for the segmenter"
    )
    exclude: str | None = Field(default=None, description="Text file that lists images to leave out, one a line")
    skip_unreadable: bool = Field(
        default=False, description="Leave out and list corrupt or missing files, instead of stopping"
    )
    subset: dict[str, PositiveInt | Literal["all"]] | None = Field(
        default=None, description="Keep only these classes, as class: a number of images drawn at random, or all"
    )
    phantom_patients: int = Field(default=150, ge=5, description="Drawn patients in the phantom, two eyes each")

    @field_validator("label_pattern", "patient_pattern", "series")
    @classmethod
    def _compiles(cls, given: str | dict[str, str] | None) -> str | dict[str, str] | None:
        for pattern in given.values() if isinstance(given, dict) else [given or ""]:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"'{pattern}' is not a regular expression: {error}") from None
        return given

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if self.source == PHANTOM:
            if unused := [*self.set_for_files(), *(key for key in ("checksum", "exclude") if getattr(self, key))]:
                raise ValueError(f"the phantom is drawn and has no files, so set {', '.join(unused)} to null")
        elif self.phantom_patients != (default := type(self).model_fields["phantom_patients"].default):
            raise ValueError(f"phantom_patients has no effect on this source: remove it or set it to {default}")
        if self.label_column and self.label_pattern:
            raise ValueError("label_column and label_pattern both say where the labels are: set one to null")
        if self.finding and self.label_pattern:
            raise ValueError("finding and label_pattern both say where the labels are: set one to null")
        if (self.uncertain or self.blank) and not self.finding:
            raise ValueError("uncertain and blank describe the column of a finding: set finding, or these to null")
        if self.patient_column and self.patient_pattern:
            raise ValueError("patient_column and patient_pattern both say who the patient is: set one to null")
        return self

    def named_columns(self) -> dict[str, str]:
        """The user's own column names, by role."""
        return {role: name for role in ROLES if (name := getattr(self, f"{role}_column"))}

    def set_for_files(self) -> list[str]:
        """The parameters that are set and that only mean something for image files."""
        keys = (
            "labels",
            "finding",
            "label_pattern",
            "patient_pattern",
            "series",
            *(f"{role}_column" for role in ROLES),
        )
        return [key for key in keys if getattr(self, key)]
