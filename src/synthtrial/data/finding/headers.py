"""What a DICOM header says about whose image it is, and whether it is one."""

import warnings
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Header:
    is_image: bool = True
    patient: str = ""
    study: str = ""
    instance: str = ""


def read_header(path: Path) -> Header:
    """A damaged file counts as an image, so that decoding reports it."""
    import pydicom

    tags = ["SOPClassUID", "Modality", "PatientID", "StudyInstanceUID", "SOPInstanceUID", "Rows"]
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the header, which holds patients' names
            data = pydicom.dcmread(path, stop_before_pixels=True, force=True, specific_tags=list(tags))
            kind, modality, patient, study, instance, rows = (str(data.get(tag) or "") for tag in tags)
            name = pydicom.uid.UID(kind).name
    except Exception:
        return Header()
    other = (name != kind and "Image" not in name and not rows) or modality in ("SEG", "RTDOSE")
    return Header(not other, patient, study, instance)
