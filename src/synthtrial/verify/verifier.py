"""Rejection sampling against a classifier of real images (iDeComp, sections 3.5 and 3.8).

Candidates are looked at in the order in which they were drawn, until enough are accepted or none is left.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.columns import CONFIDENCE, RUN, SUBCLASS, THRESHOLD
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError
from synthtrial.core.seeds import seed_for
from synthtrial.nets.fitting import Examples, TrainingData
from synthtrial.nets.training import Training, fit_all, predict_all
from synthtrial.outputs.generate import DRAW, EXEMPT, WANTED, soft_labels
from synthtrial.outputs.verify import (
    ACCEPTED,
    EXAMINED,
    PASSED,
    REAL_ACCURACY,
    RECOGNISED,
    SYNTHETIC_ACCURACY,
    UNVERIFIED,
)
from synthtrial.verify.params import VerifyParams


def verify(
    design: Design, images: Path, candidates: pd.DataFrame, drawn: Path, params: VerifyParams, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `verified` and `acceptance`."""
    scored = candidates.assign(**{CONFIDENCE: np.nan, RECOGNISED: np.nan, THRESHOLD: 0.0, REAL_ACCURACY: np.nan})
    if params.threshold:
        scored.update(_confidences(design, images, candidates, drawn, params, seed))
    scored[THRESHOLD] = scored[THRESHOLD].mask(scored[EXEMPT], 0.0)
    soft = soft_labels(scored)  # an image that claims to be half of its class need only be recognised half as surely
    claimed = 1.0 if soft is None else soft[np.arange(len(soft)), scored[SUBCLASS]]
    passed = ~(scored[CONFIDENCE] < claimed * scored[THRESHOLD])
    passed_before = passed.groupby([scored[RUN], scored[SUBCLASS]]).cumsum() - passed.astype(int)
    scored[EXAMINED] = passed_before < scored[WANTED]
    scored[ACCEPTED] = scored[EXAMINED] & passed
    scored[UNVERIFIED] = scored[DRAW] < scored[WANTED]
    acceptance = scored.groupby([RUN, SUBCLASS], as_index=False).agg(
        **{
            WANTED: (WANTED, "first"),
            EXAMINED: (EXAMINED, "sum"),
            ACCEPTED: (ACCEPTED, "sum"),
            THRESHOLD: (THRESHOLD, "first"),
            REAL_ACCURACY: (REAL_ACCURACY, "first"),
            SYNTHETIC_ACCURACY: (RECOGNISED, "mean"),
        },
    )
    return scored.assign(**{PASSED: passed}), acceptance


def verifiers_of(
    design: Design, images: Path, candidates: pd.DataFrame, params: VerifyParams, seed: int
) -> Iterator[tuple[Training, pd.DataFrame, pd.DataFrame]]:
    """For each run: the verifier's training, the real images that set its thresholds, and the candidates."""
    for run in design.runs if params.threshold else ():
        own = candidates[candidates[RUN] == run]
        known = np.arange(len(design.parents)) if params.knows == "all" else np.unique(own[SUBCLASS])
        train, val, own = (_among(known, part) for part in (design.part(run, "train"), design.part(run, "val"), own))
        if len(known) < 2 or val.empty:
            raise UserError(f"Run {run} generates too few subclasses to tell apart. Set verify.knows to all.")
        data = TrainingData(
            Examples.of(images, train, "output"), Examples.of(images, val, "output"), [*range(len(known))], True
        )
        # Confidence on training images is inflated, so they stand in only where validation has no image.
        reference = pd.concat([val, train[~train["output"].isin(val["output"])]])
        name, own_seed = f"verifier, run {run}", seed_for(seed, "verify", run)
        yield Training(name, params.model, params.recipe, data, own_seed), reference, own


def _confidences(
    design: Design, images: Path, candidates: pd.DataFrame, drawn: Path, params: VerifyParams, seed: int
) -> pd.DataFrame:
    trainings, references, scored = zip(*verifiers_of(design, images, candidates, params, seed), strict=True)
    verifiers = fit_all("Verifiers", trainings)
    on_real = predict_all("Thresholds", [(v, Rows.of(images, t)) for v, t in zip(verifiers, references, strict=True)])
    on_drawn = predict_all("Verifying", [(v, Rows.of(drawn, t)) for v, t in zip(verifiers, scored, strict=True)])
    results = []
    for reference, real, own, synthetic in zip(references, on_real, scored, on_drawn, strict=True):
        usual = _in_own_class(reference, real).groupby("output").mean()
        threshold = params.threshold * own["output"].map(usual[CONFIDENCE])
        accuracy = own["output"].map(usual[RECOGNISED])
        results.append(_in_own_class(own, synthetic).assign(**{THRESHOLD: threshold, REAL_ACCURACY: accuracy}))
    return pd.concat(results).drop(columns="output")


def _among(known: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of known subclasses, with the verifier's output for each."""
    kept = table[table[SUBCLASS].isin(known)]
    return kept.assign(output=np.searchsorted(known, kept[SUBCLASS]))


def _in_own_class(table: pd.DataFrame, probabilities: np.ndarray) -> pd.DataFrame:
    output = table["output"].to_numpy()
    columns = {"output": output, CONFIDENCE: probabilities[np.arange(len(table)), output].astype(float)}
    return pd.DataFrame(columns | {RECOGNISED: (probabilities.argmax(1) == output).astype(float)}, table.index)
