"""The `ship` section."""

from typing import Self

from pydantic import Field, model_validator

from synthtrial.core.errors import UserError
from synthtrial.core.params import Section


class ShipParams(Section):
    """How the saved model turns probabilities into labels."""

    threshold: float | None = Field(
        default=None, ge=0, le=1, description="Label as ship.positive above this probability; null: the likeliest class"
    )
    positive: str | None = Field(default=None, description="The class whose probability ship.threshold is about")

    @model_validator(mode="after")
    def _threshold_has_its_class(self) -> Self:
        if (self.threshold is None) != (self.positive is None):
            raise ValueError("a threshold is about one class, so set both threshold and positive, or neither")
        return self

    def check_against(self, classes: list[str]) -> None:
        if self.positive is not None and self.positive not in classes:
            raise UserError(
                f"ship.positive is '{self.positive}', which is no class. Name one of: {', '.join(classes)}."
            )
