"""The `train` section, in the parts that different stages depend on."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from synthtrial.core.params import Name, Section
from synthtrial.nets.params import ModelParams, Recipe

RealArm = Literal["class_weights", "oversampling", "downsampling", "tuned_threshold", "half_real"]
SyntheticArm = Literal["synthetic_only", "unverified"]
Share = Annotated[float, Field(gt=0, lt=1)] | Literal["pooled"]
Timing = Literal["mixed", "first"]
Keep = Literal["accepted", "hard", "diverse"]


class Common(Section):
    """What every arm shares."""

    models: dict[Name, ModelParams] = Field(
        {"resnet18": ModelParams()},
        min_length=1,
        description="the models that every arm trains; an arm is their soft vote",
    )
    augment: Literal["both", "with", "without"] = Field(
        "both", description="arms with classical augmentation, without it, or both"
    )
    recipe: Recipe = Field(Recipe(), description="how every model is trained")
    trials: PositiveInt = Field(1, description="trainings of each arm's models; validation chooses one in each run")


class RealArms(Common):
    real_arms: list[RealArm] = Field(
        [], description="further arms: half_real, class_weights, oversampling, downsampling, tuned_threshold"
    )

    @model_validator(mode="after")
    def _each_arm_differs(self) -> Self:
        if "oversampling" in self.real_arms and self.recipe.sampling == "balanced":
            raise ValueError("balanced sampling already oversamples: set recipe.sampling to natural, or drop that arm")
        return self


class SyntheticArms(Common):
    """Each of the first three keys may be a list, with a value for each trial."""

    synthetic_share: Share | list[Share] = Field(
        0.25, description="share of a batch that is synthetic; pooled is their share of each class's images"
    )
    synthetic_timing: Timing | list[Timing] = Field(
        "mixed", description="mixed into every batch, or first: that share of the steps, before any real image"
    )
    synthetic_keep: Keep | list[Keep] = Field(
        "accepted", description="the images used: accepted, hard (least sure, yet recognised) or diverse"
    )
    synthetic_arms: list[SyntheticArm] = Field([], description="further arms: synthetic_only, unverified")

    @property
    def uses(self) -> list[tuple[float | str, str, str]]:
        """The share, timing and images of each trial."""
        given = (self.synthetic_share, self.synthetic_timing, self.synthetic_keep)
        return list(zip(*(one if isinstance(one, list) else [one] * self.trials for one in given), strict=True))

    @model_validator(mode="after")
    def _as_many_trials_as_the_control(self) -> Self:
        for key in ("synthetic_share", "synthetic_timing", "synthetic_keep"):
            if isinstance(values := getattr(self, key), list) and len(values) != self.trials:
                raise ValueError(f"{key} has {len(values)} values, so set trials to that: the control gets as many")
        if any(model.cached for model in self.models.values()):
            raise ValueError("cached is for the pool: an arm would have more stored views than its control")
        if any(model.penalty for model in self.models.values()) and any(use[1] == "first" for use in self.uses):
            raise ValueError("a head with a penalty has no first steps, so synthetic_timing must be mixed")
        return self


class Race(Section):
    finalists: PositiveInt | None = Field(
        None, description="fine-tuned members that get all their steps, after a heat of a quarter; null: all"
    )
    refit: Literal["none", "heads", "all"] = Field(
        "none", description="the pool's members that, once scored, are fitted again with the validation images too"
    )


NO_RACE = Race()


class Pool(Section):
    recipe: Recipe = Common.model_fields["recipe"]  # type: ignore[assignment]
    pool: dict[Name, ModelParams] = Field(
        {
            "densenet121": ModelParams(backbone="densenet121.tv_in1k", frozen=True),
            "dinov2": ModelParams(backbone="vit_small_patch14_dinov2.lvd142m", frozen=True, size=84),
        },
        description="further members, trained on augmented real images",
    )
    pool_runs: PositiveInt | None = Field(
        None, description="the first runs that train the pool and the model; null: all"
    )
    race: Race = Field(NO_RACE, description="which members get the pool's time, and which images they end on")


class TrainParams(SyntheticArms, RealArms, Pool):
    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if twice := sorted(self.models.keys() & self.pool.keys()):
            raise ValueError(f"{twice} is in both models and pool: rename one")
        return self
