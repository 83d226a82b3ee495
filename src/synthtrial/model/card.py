"""The model card."""

import itertools
import re

import numpy as np
import pandas as pd

from synthtrial.core.columns import LABEL, ROLE
from synthtrial.model.manifest import Manifest, SavedSystem
from synthtrial.outputs.methods import BEST, Methods
from synthtrial.outputs.train import Arm
from synthtrial.wording import fitting, gap, words
from synthtrial.wording.account import Account

SCORED_ON = {
    "given": "on the data set's own test images, as the mean over the runs' systems, each scored alone",
    "folds": "out of fold. The saved model has learned from all the folds, so the scores estimate the procedure, "
    "and are not a test of these weights",
    "draws": "on the images that each run did not learn from, as the mean over the runs' systems, each scored alone",
    "held_out": "on each held-out site in turn. The saved model has learned from all, so they estimate the procedure, "
    "and are not a test of these weights",
}
SCORES = ["balanced_accuracy", "accuracy", "auc", "sensitivity", "specificity"]
SETS = {"test": "Test images", "external": "External images"}


def model_card(
    manifest: Manifest,
    account: Account,
    arms: list[Arm],
    methods: Methods,
    validation: pd.DataFrame,
    scores: pd.DataFrame,
    alpha: float,
) -> str:
    """`validation` is the table that `select` writes, and `scores` that of `stat_test`."""
    audit, runs = account.audit, len(manifest.systems)
    origin = "**The images are drawn by a program.** The model has seen no patient." if audit.drawn else audit.credit
    refitted = [bool(fitting.refitted(arms, run) & one.members.keys()) for run, one in enumerate(manifest.systems)]
    used = fitting.augmentations(arms)[:runs]
    fitted = [*fitting.raced(arms), *([fitting.augmented(used, manifest.channels)] if len(used) else [])]
    fitted += fitting.rates(arms, {name for system in manifest.systems for name in system.members})
    trained, validated = account.learned_from(refitted), account.distinct("val", "reserve", runs=runs)
    generators = sorted({name for system in manifest.systems if (name := methods[system.name].generator)})
    made = f" Some systems also learned from synthetic images ({', '.join(generators)})." * bool(generators)
    gaps = [gap.gap(validation, validated, own, str(role), audit.shifts) for role, own in scores.groupby(ROLE)]
    found = [*filter(None, gaps), *(fault.text for fault in audit.faults if fault.rank != "note")]
    found += ["No patient key was used, so one patient's images may have been both learned from and tested."] * (
        not audit.patients
    )
    labelling = "The label is the most probable class."
    if manifest.threshold is not None:
        labelling = (
            f"The label is {_as_text(str(manifest.positive))} when that probability is above {manifest.threshold:g}, "
            "and otherwise the likeliest other class. The scores below do not use this threshold."
        )
    sees = f"{'grey' if manifest.channels == 1 else 'colour'} images of {manifest.size} pixels"
    if manifest.volumes:
        sees = f"volumes{', cut to their masks,' * manifest.scaling.masked} of {manifest.size} voxels"
    return "\n".join(
        [
            "# Model card\n",
            "**For research. This is not a medical device.**\n",
            "## Intended use\n",
            "Research on images of the same kind and source as those below. It must not decide a patient's care.\n",
            "    synthtrial predict THIS_FOLDER IMAGES --out predictions.csv\n",
            "## Data\n",
            f"The model learned from {account.size_of(trained)}, over {words.count(runs, 'run')}. Its candidates were "
            f"compared, and it was calibrated, on {account.size_of(validated)}.{made}\n",
            *(
                f"- {_as_text(manifest.classes[label])}: {words.count(number, 'image')}"
                for label, number in enumerate(np.bincount(trained[LABEL]).tolist())
            ),
            f"\nThey were drawn from a data set of {words.count(audit.images, 'image')}. {origin or ''}",
            f"\nSHA-256 of pixels and labels: `{audit.sha256}`\n",
            "## Model\n",
            f"It sees {sees} a side, and gives the mean of these systems' probabilities. Each was "
            f"calibrated on its own run's validation images. {labelling}\n",
            *(f"- Run {run}: {_described(system)}" for run, system in enumerate(manifest.systems)),
            f"\n{_as_prose(' '.join(fitted))}\n",
            *(
                f"- Pretrained encoder {_as_prose(one.name)}: licence {_as_prose(one.licence or 'not known')}."
                for one in manifest.encoders
            ),
            "\n## Test scores\n",
            f"Measured {SCORED_ON[account.split.scheme]}. They take the most probable class as the label. "
            f"Brackets hold {100 * (1 - alpha):g}% intervals.\n",
            *_table(scores),
            "\n## Limits\n",
            *(f"- **{_as_prose(text)}**" for text in found),
            "- Images from another hospital, scanner or population may score much lower.",
            "- It knows only these classes, and gives one of them to any image. The `unusual` flag catches some "
            "images that are unlike the training data; an image without the flag can still be wrong.",
            "- Probabilities and thresholds were set on validation images, and do not carry over to another source. "
            "After balanced training they take the classes to be equally common: for your own prevalence, multiply "
            "each by its class's share, and divide by their sum.",
            "- It may use anything that separates the classes in these images, such as markers and borders.",
            "- The folder holds no image, file name or patient name. Weights and pooled features are still derived "
            "from patients' images, so share it only as the data's terms allow.\n",
        ]
    )


def _described(system: SavedSystem) -> str:
    how = "a selector among" if system.selector else "a stack of" if system.stack else "the vote of"
    members = f"{how if len(system.members) > 1 else 'only'} {', '.join(map(_as_text, system.members))}"
    return f"`{system.name}`, {members}, at temperature {system.temperature:.2f}"


def _table(scores: pd.DataFrame) -> list[str]:
    roles = [role for role in SETS if (scores[ROLE] == role).any()]
    cells: dict[str, dict[str, str]] = {}
    for role, metric in itertools.product(roles, SCORES):
        for name, value, span in words.scores(scores[scores[ROLE] == role], BEST.name, metric):
            cells.setdefault(_as_text(words.capital(name)), {})[role] = f"{value} ({span})"
    rows = [["Score", *map(SETS.__getitem__, roles)], ["---"] * (1 + len(roles))]
    rows += [[name, *(own.get(role, "") for role in roles)] for name, own in cells.items()]
    return [f"| {' | '.join(row)} |" for row in rows]


def _as_text(name: str) -> str:
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(name.split()))


def _as_prose(text: str) -> str:
    """A sentence of ours that may hold a class's name. Its stops and brackets are left readable."""
    return re.sub(r"\\([.,:;()%'])", r"\1", _as_text(text))
