"""Methods, which are whatever gives predictions and is scored, and the comparisons between them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal[
    "arm", "member", "ras", "sas", "mix", "des", "pool_vote", "stacking", "oracle",
    "best", "best_member", "best_combination", "best_dynamic",
]  # fmt: skip
METHOD, CONTROL, KIND, GENERATOR = "method", "control", "kind", "generator"
"""The columns that hold the fields of a `Comparison`."""
OF_GENERATORS = ("augmented", "unaugmented")
"""The kinds of comparison in which an arm differs from its control by a generator's images alone."""


@dataclass(frozen=True)
class Method:
    """Selectors are of the kinds `ras`, `sas` and `mix`: they learn from real images, synthetic ones, or both."""

    kind: Kind
    generator: str | None = None
    subclasses: bool = False
    augmented: bool = False
    variant: str | None = None
    """A further arm of `train.real_arms` or `train.synthetic_arms`."""
    model: str | None = None
    """A member of the pool, or one of an arm's models on its own."""
    selector: str | None = None
    labelling: str | None = None

    @property
    def name(self) -> str:
        """As users and tables have it, such as `real+dcgan+aug` or `sas:dcgan:svm:conf`. Nothing takes it apart."""
        if self.kind != "arm":
            return ":".join(filter(None, [self.kind, self.generator, self.model, self.selector, self.labelling]))
        parts = ["real", self.generator, "sub" * self.subclasses, "aug" * self.augmented, self.variant]
        return "@".join(filter(None, ["+".join(filter(None, parts)), self.model]))

    @property
    def file_name(self) -> str:
        return self.name.replace(":", "-")

    @property
    def selects(self) -> bool:
        return self.kind in ("ras", "sas", "mix")

    @property
    def source(self) -> Method:
        """The best of the selectors that learn from the same images as this one."""
        return Method(self.kind, self.generator)

    @property
    def control(self) -> Method | None:
        """The same method without the one thing that it puts on trial."""
        if self.generator or self.variant:
            return replace(self, kind="ras" if self.selects else self.kind, generator=None, variant=None)
        return replace(self, subclasses=False) if self.subclasses else None


BEST, BEST_MEMBER, VOTE, ORACLE, RAS = (Method(kind) for kind in ("best", "best_member", "pool_vote", "oracle", "ras"))
Methods = dict[str, Method]
"""By name."""


@dataclass(frozen=True)
class Comparison:
    """A method and its control, by name. `stats.family` names the kinds that get a verdict."""

    method: str
    control: str
    kind: str
    images: Mapping[str, int | float] | None = None
    """The mean numbers of `real`, `seed` and `synthetic` images a run, where known."""
    generator: str | None = None
    """The generator whose images the method is meant to learn from."""
