"""The `crop` section."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from synthtrial.core.params import Section


class SegmenterParams(Section):
    weights: str | None = Field(None, description="a segmenter.safetensors from another study; null trains one")
    backbone: str = Field("resnet18.a1_in1k", description="timm encoder of DeepLabV3+; random:NAME is not pretrained")
    size: int = Field(96, ge=32, multiple_of=16, description="side that it sees, in pixels; a multiple of 16")
    width: PositiveInt = Field(64, description="channels of the decoder")
    steps: PositiveInt = Field(150, description="optimiser steps")
    batch: int = Field(8, ge=2, description="images a step")
    lr: PositiveFloat = Field(3e-3, description="peak learning rate")
    reserve: float = Field(
        0.2, gt=0, lt=1, description="with folds and no data.masks: share of patients it learns from, never tested"
    )


class CropParams(Section):
    method: Literal["none", "margin", "segment"] = Field(
        "none", description="none, margin, or segment: a square around the region that DeepLabV3+ finds"
    )
    size: int = Field(64, ge=16, le=1024, description="side of the images in the rest of the study, in pixels")
    margin: float = Field(0.075, ge=0, lt=0.5, description="for margin: share cut from each of the four edges")
    scale: float = Field(1.6, ge=1, description="for segment: side of the square, in diameters of the region")
    segmenter: SegmenterParams = Field(SegmenterParams(), description="for segment: the DeepLabV3+")
