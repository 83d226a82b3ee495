"""How a classifier is specified and trained. Shared by the arms, the pool and the verifier."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from synthtrial.core.params import Section

HUB, LOCAL = "hf-hub:", "local-dir:"
_READ = (".json", ".md", ".safetensors", ".bin", ".pth")


class Augmentation(Section):
    rotation: Annotated[float, Field(ge=0, le=180)] | Literal["auto"] = Field(
        12.0, description="largest rotation in degrees; auto is 12, or 180 if neither images nor classes have an up"
    )
    zoom: float = Field(0.25, ge=0, lt=1, description="largest change of scale; aspect and shift follow it")
    mirror: bool | Literal["auto"] = Field(
        "auto", description="swap left and right; auto does, unless the classes differ by side"
    )
    intensity: float = Field(1.0, ge=0, le=2, description="strength of gamma, contrast, colour, sharpness and noise")
    stain: float = Field(0.0, ge=0, le=3, description="strength of changes in stain or pigment, for colour images")
    guard: bool = Field(True, description="leave zoom, intensity or stain out in a run whose classes it would mix up")


class Recipe(Section):
    steps: PositiveInt = Field(120, description="optimiser steps, the same for every arm")
    batch: int = Field(16, ge=2, description="images a step")
    lr: PositiveFloat | Literal["auto"] = Field(
        "auto", description="peak learning rate; auto is 1e-3 with batch norm and 1e-4 without"
    )
    head_lr: PositiveFloat | None = Field(
        None, description="the new last layer's own learning rate while fine-tuning; null takes lr"
    )
    weight_decay: NonNegativeFloat = Field(0.05, description="weight decay of AdamW")
    label_smoothing: float = Field(0.1, ge=0, lt=1, description="share of each label spread over all classes")
    schedule: Literal["one_cycle", "plateau", "constant"] = Field(
        "one_cycle", description="one_cycle, constant, or plateau: a tenth of the rate when validation stalls"
    )
    freeze: float = Field(0.07, ge=0, lt=1, description="share of pretrained weights, from the input on, left fixed")
    head_steps: NonNegativeInt = Field(0, description="steps on the new last layer alone, before the others")
    sampling: Literal["balanced", "natural"] = Field(
        "balanced", description="balanced: classes equally often in batches; natural: as in the data"
    )
    checks: PositiveInt = Field(3, description="validation checks; the weights of the best one are kept")
    snapshots: NonNegativeInt = Field(0, description="evenly spaced copies of the weights to keep, for select.snapshot")
    average_views: bool = Field(
        False, description="augmented networks answer with their mean over mirrored and turned views of an image"
    )
    views: PositiveInt = Field(3, description="augmented views of each image, for frozen and cached models")
    augmentation: Augmentation = Field(Augmentation(), description="classical augmentation, in the arms that have it")


class Encoder(Section):
    backbone: str = Field(
        "resnet18.a1_in1k",
        description="a timm name, torchvision:NAME, hf-hub:REPOSITORY or local-dir:FOLDER; random: skips the weights",
    )
    size: int | None = Field(None, ge=16, description="side that it sees, in pixels; null is the study's crop.size")
    pooling: Literal["last", "layers"] = Field(
        "last", description="what a head reads: last is the network's own output, layers its features at four depths"
    )
    foreground: bool = Field(False, description="see only what stands out from the image's border, such as a lesion")
    slabs: PositiveInt = Field(3, multiple_of=3, description="for volumes: slabs that each of three planes is cut into")
    weights: str | None = Field(None, description="a file of weights for this backbone, in place of its own")
    allow_pickle: bool = Field(False, description="also read weights that are not safetensors, if you trust them")

    @model_validator(mode="after")
    def _weights_are_used(self) -> Self:
        if self.weights and self.bare != self.backbone:
            raise ValueError("random: would skip the file in weights: leave one of them out")
        return self

    @property
    def bare(self) -> str:
        return self.backbone.removeprefix("random:")

    @property
    def has_folder(self) -> bool:
        """A config describes it, on the hub or on the disk."""
        return self.bare.startswith((HUB, LOCAL))

    @property
    def folder(self) -> Path | None:
        return Path(self.bare.removeprefix(LOCAL)).expanduser() if self.bare.startswith(LOCAL) else None

    @property
    def name(self) -> str:
        """Of a local folder only the last part, since a path does not belong in what is shared."""
        return f"{self.backbone.partition(LOCAL)[0]}{LOCAL}{self.folder.name}" if self.folder else self.backbone

    @property
    def title(self) -> str:
        return f"{self.name} with the weights of {Path(self.weights).name}" if self.weights else self.name

    @property
    def network(self) -> Encoder:
        """Without its pooling: encoders that differ only in that share one pass."""
        return self.model_copy(update={"pooling": "last"})

    def local_files(self, study: Path = Path()) -> list[Path]:
        """What it may read from the disk, absolute or from the study. A job's hash and DVC both watch these."""
        inside = [self.folder / file.name for file in sorted((study / self.folder).glob("*"))] if self.folder else []
        named = [Path(self.weights).expanduser()] if self.weights else []
        return [file for file in inside if file.suffix in _READ] + named

    @staticmethod
    def among(settings: Mapping[str, Any]) -> Encoder:
        """The encoder that a model's settings, or a weights file's description, name."""
        return Encoder(**{key: settings[key] for key in Encoder.model_fields if key in settings})

    def sized(self, side: int) -> Encoder:
        """Only the encoder, in a study whose images have this side, so that equal encoders share their features."""
        return Encoder.among(dict(self) | {"size": self.size or side})


def superseded(heads: Mapping[str, Encoder]) -> list[str]:
    """The heads on a frozen network's last layer, where another head reads that network at several depths."""
    deeper = {encoder.network for encoder in heads.values() if encoder.pooling == "layers"}
    return [name for name, encoder in heads.items() if encoder in deeper]


class ModelParams(Encoder):
    frozen: bool = Field(False, description="true: a linear head on features computed once; false: fine-tuned")
    penalty: PositiveFloat | None = Field(
        None, description="if frozen: fit the head to its optimum with this L2 penalty; null trains it in steps"
    )
    cached: bool = Field(False, description="if fine-tuned: pass recipe.views of each image through fixed blocks once")
    steps: PositiveInt | None = Field(None, description="its own steps; null takes the recipe's")
    batch: int | None = Field(None, ge=2, description="its own batch; null takes the recipe's")
    freeze: float | None = Field(
        None, ge=0, lt=1, description="its own share of fixed weights; null takes the recipe's"
    )
    lr: PositiveFloat | None = Field(
        None, description="its own learning rate; null takes the recipe's or, if frozen, auto"
    )

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if self.penalty and (not self.frozen or self.steps or self.batch or self.lr):
            raise ValueError("a penalty is for a frozen model without steps, batch or lr of its own: set one to null")
        if self.cached and (self.frozen or self.pooling != "last"):
            raise ValueError("cached is for a fine-tuned model with pooling: last")
        return self

    def adapt(self, recipe: Recipe) -> Recipe:
        """The recipe with this model's own settings."""
        own = self.model_dump(include={"steps", "batch", "freeze", "lr"}, exclude_none=True)
        return recipe.model_copy(update=({"lr": "auto"} if self.frozen else {}) | own)
