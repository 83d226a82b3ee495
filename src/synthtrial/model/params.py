"""The `ship` section."""

from synthtrial.core.params import Section


class ShipParams(Section):
    """How the saved model turns probabilities into labels."""
