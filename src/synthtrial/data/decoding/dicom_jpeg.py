"""A pydicom decoder plugin for the JPEG kinds that Pillow lacks: 12-bit, lossless, JPEG-LS and HTJ2K.

Of pydicom's own plugins for them, pylibjpeg's is under the GPL, and GDCM ends the process on some damaged files.
"""

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

NAME = "imagecodecs"
_HTJ2K = (uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)
SYNTAXES = (*_HTJ2K, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes)
DECODER_DEPENDENCIES = dict.fromkeys(SYNTAXES, (NAME,))


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytes:
    colour = runner.samples_per_pixel == 3
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(frame)
    elif runner.transfer_syntax in _HTJ2K:
        values = imagecodecs.jpeg2k_decode(frame)
    else:  # the samples as they are: pydicom converts YBR itself
        space = "RGB" if colour else "GRAYSCALE"
        values = imagecodecs.jpeg8_decode(frame, colorspace=space, outcolorspace=space)
    if colour:
        runner.set_option("planar_configuration", int(values.shape[2] != 3))
    return values.astype(f"<u{runner.bits_allocated // 8}").tobytes()


for _syntax in SYNTAXES:
    get_decoder(_syntax).add_plugin(NAME, (__name__, "decode_frame"))
