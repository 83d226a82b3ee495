"""How files become the stored pixels. A saved model keeps these, to read new images as it read its own."""

from typing import Literal

from pydantic import Field

from synthtrial.core.params import Section

Fit = Literal["stretch", "pad"]


class Decoding(Section):
    size: int = Field(default=128, ge=8, le=2048, description="Side of the stored square images, in pixels")
    fit: Fit = Field(default="stretch", description="How other shapes become square: stretch, or pad with black")
    window: str | tuple[float, float] | None = Field(
        default=None, description="The window for CT: a name such as lung, or [centre, width] in Hounsfield units"
    )
