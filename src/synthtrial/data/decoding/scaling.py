"""Which rule applies to pixels that come without a DICOM header."""

import numpy as np
from numpy.typing import NDArray

from synthtrial.data.decoding.depth import NO_DATA, Scaled, stretched, windowed
from synthtrial.data.decoding.legacy import by_bit_depth
from synthtrial.data.decoding.params import Scaling


def eight_bits(values: np.ndarray, scaling: Scaling | None) -> tuple[NDArray[np.uint8], Scaled]:
    """A mask has no `scaling`: every label above 0 becomes white, or the upper half of its probabilities."""
    if values.dtype == np.uint8:
        return values, Scaled()
    if scaling is None:
        return 255 * (values > min(float(np.nanmax(values.clip(0))), 1) / 2).astype(np.uint8), Scaled()
    if scaling.rule == "bit_depth":
        return by_bit_depth(values), Scaled()
    if values.ndim == 3:  # without an alpha channel
        values = values[..., :3] if values.shape[2] > 2 else values[..., 0]
    # A named window is in Hounsfield units, which an unsigned type cannot hold.
    if scaling.window and values.ndim == 2 and (values.dtype.kind in "if" or not isinstance(scaling.window, str)):
        return windowed(values, scaling.window), Scaled("window")
    return stretched(np.where(values == NO_DATA, np.nan, values)), Scaled("stretched")
