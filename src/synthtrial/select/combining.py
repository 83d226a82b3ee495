"""Systems that learn from validation images. They are cross-fitted by patient, so that those images can score them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from synthtrial.compute.jobs import Job, advance, run_jobs
from synthtrial.core.columns import GROUP, LABEL
from synthtrial.outputs.methods import Method
from synthtrial.select.calibration import combine, fit_stack
from synthtrial.select.selectors import reducer
from synthtrial.select.systems import Member, System, opinions_of

FOLDS = 5


def stacking(pool: list[Member], validation: pd.DataFrame) -> System:
    opinions, labels = opinions_of(pool), validation[LABEL].to_numpy(int)

    def learn(known: np.ndarray) -> np.ndarray:
        return combine(opinions, stack=fit_stack(opinions[:, known], labels[known]))

    answers = cross_fit(learn, validation[GROUP].to_numpy(), opinions.mean(0))
    return System(Method("stacking"), pool, stack=fit_stack(opinions[:, : len(labels)], labels), answers=answers)


def dynamic_systems(
    names: list[str],
    pools: list[list[Member]],
    validations: list[pd.DataFrame],
    descriptors: list[np.ndarray],
    components: int | None,
) -> list[list[System]]:
    """DESlib's systems in each run. `descriptors` are those of each run's scored images."""
    jobs = []
    for pool, validation, own in zip(pools, validations, descriptors, strict=True):
        labels, groups = (validation[column].to_numpy(int) for column in (LABEL, GROUP))
        jobs.append(Job("DESlib", _dynamic, (names, own, opinions_of(pool), labels, groups, components), 0, len(names)))
    return [
        [System(Method("des", selector=name), pool, answers=np.load(folder / f"{name}.npy")) for name in names]
        for pool, folder in zip(pools, run_jobs("DESlib", jobs), strict=True)
    ]


def cross_fit(learn: Callable[[np.ndarray], np.ndarray], groups: np.ndarray, unlearned: np.ndarray) -> np.ndarray:
    """Answers for all scored images, of which the first are validation images in these groups.

    `learn` takes the positions that it may learn from. A single patient cannot be cross-fitted, and gets `unlearned`.
    """
    answers, folds = learn(np.arange(len(groups))), min(FOLDS, len(np.unique(groups)))
    answers[: len(groups)] = unlearned[: len(groups)]
    for known, held in GroupKFold(folds).split(groups, groups=groups) if folds > 1 else ():
        answers[held] = learn(known)[held]
    return answers


def _dynamic(
    out: Path,
    names: list[str],
    descriptors: np.ndarray,
    opinions: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    components: int | None,
) -> None:
    """A job: `NAME.npy` for each method."""
    from synthtrial.select.dynamic import answer  # a slow import that most studies do not need

    validation = descriptors[: len(labels)]
    features = reducer(validation, components).fit(validation).transform(descriptors)
    for name in names:

        def learn(known: np.ndarray, name: str = name) -> np.ndarray:
            return answer(name, features, opinions, known, labels[known])

        np.save(out / f"{name}.npy", cross_fit(learn, groups, opinions.mean(0)))
        advance()
