"""A usable model in the study's first minutes: a head on frozen features of some of the first run's images."""

from pathlib import Path

from synthtrial.core.columns import CHANCE, GROUP, LABEL, prefixed
from synthtrial.core.design import Design
from synthtrial.core.terminal import console
from synthtrial.crop.params import CropParams
from synthtrial.data.decoding.params import Decoding, Scaling
from synthtrial.model.params import ShipParams
from synthtrial.model.saving import save_systems
from synthtrial.nets.params import Encoder
from synthtrial.outputs.select import BestSystem
from synthtrial.select.calibration import combine, fit_temperature
from synthtrial.train.quick import evenly, heads

MOST_TRAINING, MOST_VALIDATION = 900, 300


def save_first_model(
    design: Design, images: Path, encoder: Encoder, reading: tuple[CropParams, Decoding, Scaling], out: Path
) -> None:
    training, held_out = evenly(design.part(0, "train"), MOST_TRAINING), evenly(design.scored(0)[0], MOST_VALIDATION)
    ((head, chances),) = heads(encoder, images, len(design.classes), [(training, held_out)])
    labels = held_out[LABEL].to_numpy(int)
    temperature = fit_temperature(chances, labels)
    answers = held_out[[LABEL, GROUP]].copy()
    answers[prefixed(CHANCE, design.classes)] = combine(chances[None], temperature=temperature)
    system = BestSystem("first", [{"name": "head", "weights": head.weights.as_posix()}], None, None, temperature)
    manifest = save_systems([system], answers, design, *reading, ShipParams(), None, out, flag_unusual=False)
    score = answers.assign(right=chances.argmax(1) == labels).groupby(LABEL)["right"].mean().mean()
    said = (
        f"It learned from {len(training):,} images, and has a balanced accuracy of {score:.1%} on "
        f"{len(held_out):,} validation images."
    )
    (credit,) = manifest.encoders
    (out / "README.md").write_text(
        f"# A first model\n\nA logistic head on frozen `{credit.name}` (licence: {credit.licence or 'not stated'}). "
        f"{said}\n\nIt has not been tested, and does not flag unusual images. The finished study's model is in "
        "`models/best`. Both are for research, not for clinical use.\n",
        encoding="utf-8",
    )
    console.print(f"A first model is ready in {out}. {said}", soft_wrap=True)
