"""Training the planned arms in every run, and storing their weights and probabilities."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.columns import IMAGE, ROLE, RUN
from synthtrial.core.design import Design
from synthtrial.core.seeds import seed_for
from synthtrial.nets.fitted import Fitted
from synthtrial.nets.training import Training, fit_all, predict_all
from synthtrial.nets.views import synthetic_images
from synthtrial.outputs.train import ARM, MODEL_NAME, TRIAL, Arm, TrainOutput
from synthtrial.train.arms import Plan
from synthtrial.train.costs import costs_of
from synthtrial.train.params import NO_RACE, Race
from synthtrial.train.racing import Cell, heats_of, refit_of, run_heats
from synthtrial.train.threshold import tuned_arm


def train_arms(
    design: Design,
    images: Path,
    plans: list[Plan],
    seed: int,
    out: TrainOutput,
    *,
    tune: bool = False,
    race: Race = NO_RACE,
) -> None:
    """With `tune`, the first arm is added again with a tuned threshold."""
    trainings = trainings_of(design, plans, seed)
    raced, losers = heats_of(trainings, race), run_heats(trainings, race)
    trainings |= losers
    validated, curves = _best_trials(trainings)
    refits = {cell: job for cell, own in trainings.items() if cell not in losers and (job := refit_of(own[0], race))}
    final = validated | dict(zip(refits, fit_all("With the validation images too", [*refits.values()]), strict=True))

    asked = [
        (cell, (validated if position == 0 else final)[cell], part)
        for cell in trainings
        for position, part in enumerate(design.scored(cell[2]))  # the validation images come first
    ]
    answers = predict_all("Predictions", [(fitted, Rows.of(images, part)) for _, fitted, part in asked])
    tables = [
        part[[RUN, IMAGE, ROLE]]
        .assign(**{ARM: plans[plan].method.name, MODEL_NAME: model})
        .join(pd.DataFrame(answer).rename(columns=str))
        for ((plan, model, _), _, part), answer in zip(asked, answers, strict=True)
    ]
    members = [cell for cell in trainings if cell[2] == 0 and plans[cell[0]].in_pool and not plans[cell[0]].seed_images]
    costs = dict(zip(members, costs_of([(trainings[cell][0], validated[cell]) for cell in members]), strict=True))
    arms = []
    for position, plan in enumerate(plans):
        own = [cell for cell in trainings if cell[0] == position]
        arm = replace(
            _describe(plan, {cell: validated[cell] for cell in own}, curves),
            costs={cell[1]: costs[cell] for cell in own if cell in costs},
            finalist=[cell not in losers for cell in own if cell in raced],
            refitted=any(cell in refits for cell in own),
        )
        for _, model, run in (cell for cell in own if arm.stored_as(design, cell[2]) == cell[2]):
            _store(final[position, model, run], out.weights(arm, model, run), plan.recipe.snapshots * plan.in_pool)
        arms.append(arm)
    if tune:
        arm, table = tuned_arm(design, arms[0], pd.concat(tables))
        arms, tables = [*arms, arm], [*tables, table]
    out.arms.save(arms)
    if arms:
        out.probabilities.save(pd.concat(tables))
        out.curves.save(
            pd.concat(
                curve.assign(**{ARM: plans[plan].method.name}, **{MODEL_NAME: model}, **{RUN: run})
                for (plan, model, run), curve in curves.items()
            )
        )


def trainings_of(design: Design, plans: list[Plan], seed: int) -> dict[Cell, list[Training]]:
    """A training a trial, for each plan's position, model and run."""
    # The seed leaves the arm out, so an arm and its control share initial weights, batches and augmentation.
    return {
        (position, name, run): [
            Training(
                f"{plan.method.name}, {name}, run {run}",
                model,
                plan.recipe,
                data[run],
                seed_for(seed, "train", design.origin(run), name, *([trial] if trial else [])),
            )
            for trial, data in enumerate(plan.trials)
        ]
        for position, plan in enumerate(plans)
        for name, model in plan.models.items()
        for run in range(len(plan.data))
    }


def _best_trials(trainings: dict[Cell, list[Training]]) -> tuple[dict[Cell, Fitted], dict[Cell, pd.DataFrame]]:
    """Of each list, the trial with the lowest validation loss, and its curves."""
    fitted = iter(fit_all("Classifiers", [one for trials in trainings.values() for one in trials]))
    chosen, curves = {}, {}
    for cell, trials in trainings.items():
        tried = [next(fitted) for _ in trials]
        best = int(np.argmin([one.loss for one in tried])) if tried[1:] else 0
        chosen[cell], curves[cell] = tried[best], pd.read_parquet(tried[best].curves).assign(**{TRIAL: best})
    return chosen, curves


def _store(fitted: Fitted, path: Path, snapshots: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(fitted.weights, path)
    for number in range(1, 1 + snapshots):
        shutil.copyfile(fitted.snapshot(number).weights, Fitted(path, None).snapshot(number).weights)


def _describe(plan: Plan, fitted: dict[Cell, Fitted], curves: dict[Cell, pd.DataFrame]) -> Arm:
    every = [data for trial in plan.trials for data in trial]
    real = np.mean([len(data.real.labels) for data in every])
    frozen = all(model.frozen for model in plan.models.values())
    synthetic = np.mean([synthetic_images(data, plan.recipe, frozen=frozen) for data in every])
    # A head that is fitted to its optimum has no learning rate.
    rates = {cell[1]: {"lr": float(curves[cell]["lr"].max())} for cell in fitted if "lr" in curves[cell]}
    models = {name: model.model_dump() | rates.get(name, {}) for name, model in plan.models.items()}
    used = {run: one.augmentation.model_dump() for (*_, run), one in fitted.items() if one.augmentation}
    # Rounded as the report rounds, but never to none, which would mean that the images were not tested.
    counts = {"real": round(real), "seed": plan.seed_images, "synthetic": max(round(synthetic), int(synthetic > 0))}
    shares = [np.mean([data.shares_by_class() for data in trial], 0).tolist() for trial in plan.trials]
    return Arm(plan.method, models, counts, [*used.values()], plan.in_pool, shares=shares)
