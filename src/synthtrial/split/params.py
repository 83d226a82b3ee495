"""The `split` section."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from synthtrial.core.params import Section


class SplitParams(Section):
    folds: Annotated[int, Field(ge=2)] | Literal["auto", "none"] = Field(
        "auto", description="with no test set; auto is 5, or runs if 3 or 4; none tests all that train_cap leaves"
    )
    hold_out: str | None = Field(None, description="a column such as site: each run tests on one of its values")
    validation: float = Field(0.2, gt=0, le=0.5, description="share of the images outside test that validate")
    validation_cap: PositiveInt | None = Field(250, description="most validation images a class; null for no cap")
    reserve: NonNegativeInt = Field(
        0, description="further images a class for choosing systems, which never join a seed set"
    )
    shared: bool = Field(
        False, description="with a given test set: runs share one split and one pool, and differ in seed sets"
    )
    train_cap: PositiveInt | None = Field(
        None, description="train on this many images a class, such as 60; null uses all"
    )
    train_share: float = Field(1.0, gt=0, le=1, description="share of each class's training images that is used")
    test_cap: PositiveInt | None = Field(None, description="most test images a class; null scores them all")
    balance_train: bool = Field(False, description="leave out training images until the classes are equal")
    balance_test: bool = Field(False, description="leave out test images until the classes are equal")
