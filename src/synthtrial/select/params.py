"""The `select` section."""

from typing import Literal, get_args

from pydantic import Field, PositiveInt

from synthtrial.core.params import Section
from synthtrial.nets.params import Encoder

SelectorName = Literal[
    "extra_trees", "svm", "decision_tree", "knn", "gradient_boosting", "sgd", "logistic", "random_forest", "mlp"
]
Labelling = Literal["conf", "rand", "copy"]


class SelectParams(Section):
    selectors: list[SelectorName] = Field(
        list(get_args(SelectorName)), description="the models that learn whom to trust; [] switches selection off"
    )
    labellings: list[Labelling] = Field(
        ["conf"], min_length=1, description="the target when several members are right: any of conf, rand, copy"
    )
    encoder: Encoder = Field(
        Encoder(), description="its layer means describe an image; the paper's is torchvision:alexnet"
    )
    max_images: PositiveInt = Field(
        200, description="most real, and most synthetic, images a class that a selector learns from"
    )
