"""The output of `ship`. `model.manifest` describes what the model's folder holds."""

from pathlib import Path

from synthtrial.core.columns import IMAGE, LABEL, PREDICTION
from synthtrial.outputs.files import HERE, Record, Table

MODEL = Path("models/best")


class HeatMapsOutput:
    """For the report. They are about single patients, so they stay out of the model's folder."""

    def __init__(self, study: Path = HERE) -> None:
        folder = study / "data/ship"
        self.cases = Table(folder / "cases.parquet", [IMAGE, LABEL, PREDICTION])
        """Test images of the first run, with its best system's answer."""
        self.maps = folder / "heat_maps.npy"
        """For each case, the heat map of that answer, from 0 to 255."""
        self.why_none = Record(folder / "why_none.json", str)
        """Empty, unless the model gives no heat maps."""
