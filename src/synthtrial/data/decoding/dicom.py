"""DICOM as a viewer shows it (PS3.3 C.11): rescale, then the window or VOI table, then the inversion."""

import warnings
from pathlib import Path

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut

from synthtrial.data.decoding import dicom_jpeg
from synthtrial.data.decoding.depth import Unreadable, require_within_limit, scale, to_eight_bits

_END_OF_IMAGE = b"\xff\xd9"
_HOUNSFIELD = (-1024, 3071)

# Its remarks on header values quote them, and headers hold patients' names.
warnings.filterwarnings("ignore", module="pydicom")


def read_dicom(path: Path) -> tuple[NDArray[np.uint8], str]:
    """The picture in 8 bits, and its patient key."""
    data = pydicom.dcmread(path, force=True, defer_size="1 MB")
    if "Rows" not in data or not any(key in data for key in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        raise Unreadable("it is a DICOM file without an image, or it is cut short")
    if (frames := int(data.get("NumberOfFrames") or 1)) > 1:
        raise Unreadable(f"it is a volume or multi-frame file of {frames} frames; export one 2D image a file")
    require_within_limit(data.Columns, data.Rows)
    if "TransferSyntaxUID" not in data.file_meta:  # a bare data set, as old scanners write
        data.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    if "JPEG" in data.file_meta.TransferSyntaxUID.name and _END_OF_IMAGE not in data.PixelData[-4096:]:
        raise Unreadable("its compressed picture is cut short")  # some decoders fill in the rest without a word
    if data.file_meta.TransferSyntaxUID in dicom_jpeg.SYNTAXES:
        data.pixel_array_options(decoding_plugin=dicom_jpeg.NAME)
    stored, kind = data.pixel_array, data.PhotometricInterpretation  # YBR arrives as RGB
    if kind == "PALETTE COLOR":
        colours = apply_color_lut(stored, data)[..., :3]
        picture = to_eight_bits(colours)[0]
    elif stored.ndim == 3:
        picture = _full_range(stored, data)
    else:
        picture = _grey(stored, data)
    patient = str(data.get("PatientID") or data.get("StudyInstanceUID") or "")
    return 255 - picture if kind == "MONOCHROME1" else picture, patient


def _grey(stored: np.ndarray, data: pydicom.Dataset) -> NDArray[np.uint8]:
    values = apply_modality_lut(stored, data)
    if data.get("VOILUTSequence"):
        bits = data.VOILUTSequence[0].LUTDescriptor[2]
        return scale(apply_voi_lut(np.rint(values).astype(np.int64), data), 0, 2**bits - 1)
    if data.get("WindowCenter") is not None and data.get("WindowWidth"):
        # pydicom's output range depends on the header; two extreme values reveal it.
        with np.errstate(over="ignore"):
            black, white = apply_voi_lut(np.array([-1e30, 1e30]), data)
            return scale(apply_voi_lut(values, data), black, white)
    if data.get("ModalityLUTSequence"):
        return to_eight_bits(values)[0]
    if data.get("Modality") == "CT" and values.min() < 0:
        return scale(values, *_HOUNSFIELD)
    picture = _full_range(stored, data)
    return 255 - picture if float(data.get("RescaleSlope") or 1) < 0 else picture


def _full_range(stored: np.ndarray, data: pydicom.Dataset) -> NDArray[np.uint8]:
    """A header that says 16 bits often means only the container, as in PNG."""
    bits = int(data.get("BitsStored") or 16)
    return scale(stored, 0, 2**bits - 1) if bits < 16 and stored.min() >= 0 else to_eight_bits(stored)[0]
