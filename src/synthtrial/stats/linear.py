"""A score as a sum of small contributions, which is all that its variance needs to know of it."""

from dataclasses import dataclass

from synthtrial.stats.layout import Floats


@dataclass(frozen=True)
class Linear:
    """A score with its influence function: to first order, its error is the sum of `rows`."""

    value: float
    rows: Floats
    """How far each row of the layout pulls the score. Sums to 0."""
    runs: Floats
    """How far each run pulls the score. Sums to 0."""
    by_class: bool
    """Whether the score is a mean over classes, and so does not depend on their sizes."""

    def __sub__(self, other: "Linear") -> "Linear":
        return Linear(self.value - other.value, self.rows - other.rows, self.runs - other.runs, self.by_class)
