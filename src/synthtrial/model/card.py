"""The model card."""

import re
from typing import Any

from synthtrial.model.manifest import Manifest

SCORED_ON = {
    "given": "on the data set's own test images, as the mean over the runs' systems, each scored alone",
    "folds": "out of fold. The saved model has learned from all the folds, so the scores estimate the procedure",
    "held_out": "on each held-out site in turn. The saved model has learned from all, so they estimate the procedure",
}


def model_card(manifest: Manifest, audit: dict[str, Any], scheme: str, scores: dict[str, float | None]) -> str:
    origin = (
        "**The images are drawn by a program.** The model has seen no patient." if audit["drawn"] else audit["credit"]
    )
    return "\n".join(
        [
            "# Model card\n",
            "**For research. This is not a medical device.**\n",
            "## Data\n",
            f"{audit['images']:,} images in {audit['groups']:,} groups (a patient and any copies). {origin or ''}\n",
            *(f"- {_as_text(name)}: {count:,} images" for name, count in audit["classes"].items()),
            f"\nSHA-256 of pixels and labels: `{audit['sha256']}`\n",
            "## Model\n",
            "The mean of these systems' probabilities. Each was chosen on its own run's validation images.\n",
            *(f"- Run {run}: `{one.name}` ({', '.join(one.members)})" for run, one in enumerate(manifest.systems)),
            "\n## Test scores\n",
            f"Measured {SCORED_ON[scheme]}. Images from another hospital or scanner may score lower.\n",
            *(f"- {name.replace('_', ' ')}: {value:.3f}" for name, value in scores.items() if value is not None),
            "\n## Use\n",
            "    synthtrial predict THIS_FOLDER IMAGES --out predictions.csv\n",
        ]
    )


def _as_text(name: str) -> str:
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(name.split()))
