"""Training the planned arms in every run, and storing their weights and probabilities."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from synthtrial.compute.rows import Rows
from synthtrial.core.arms import Arm, weights_path, write_arms
from synthtrial.core.design import Design
from synthtrial.core.seeds import seed_for
from synthtrial.nets.training import Training, fit_all, predict_all
from synthtrial.train.arms import Plan
from synthtrial.train.threshold import tuned_arm


def train_arms(
    design: Design, images: Path, plans: list[Plan], seed: int, out: Path, *, seed_images: int = 0, tune: bool = False
) -> None:
    """Write the files that `core.arms.Arm` describes. With `tune`, add the first arm again with a tuned threshold."""
    cells = [(plan, model, run) for plan in plans for model in plan.models for run in design.runs]
    # The seed leaves the arm out, so an arm and its control share initial weights, batches and augmentation.
    trainings = [
        Training(
            f"{plan.name}, {model}, run {run}",
            plan.models[model],
            plan.recipe,
            plan.lessons[run],
            seed_for(seed, "train", run, model),
        )
        for plan, model, run in cells
    ]
    fitted = fit_all("Classifiers", trainings)
    # Validation images are predicted apart, so that their numbers cannot depend on which test images share a batch.
    asked = [
        (cell, classifier, part)
        for cell, classifier in zip(cells, fitted, strict=True)
        for part in (design.part(cell[2], "val"), design.part(cell[2], "test", "external"))
    ]
    answers = predict_all("Predictions", [(classifier, Rows.of(images, part)) for _, classifier, part in asked])
    tables = [
        part[["run", "image", "role"]].assign(arm=plan.name, model=model).join(pd.DataFrame(answer).rename(columns=str))
        for ((plan, model, _), _, part), answer in zip(asked, answers, strict=True)
    ]
    arms, curves = [_describe(plan, seed_images) for plan in plans], []
    for (plan, model, run), classifier in zip(cells, fitted, strict=True):
        target = weights_path(out, plan.name, model, run)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(classifier.weights, target)
        curves.append(pd.read_parquet(classifier.curves).assign(arm=plan.name, model=model, run=run))
    if tune:
        arm, table = tuned_arm(design, arms[0], pd.concat(tables))
        arms, tables = [*arms, arm], [*tables, table]
    write_arms(out, arms)
    if arms:
        pd.concat(tables).to_parquet(out / "probabilities.parquet", index=False)
        pd.concat(curves).to_parquet(out / "curves.parquet", index=False)


def _describe(plan: Plan, seed_images: int) -> Arm:
    real = np.mean([len(lesson.real.labels) for lesson in plan.lessons])
    synthetic = np.mean([len(lesson.synthetic.labels) if lesson.synthetic else 0 for lesson in plan.lessons])
    models = {name: model.model_dump() for name, model in plan.models.items()}
    counts = {"real": round(real), "seed": seed_images, "synthetic": round(synthetic)}
    return Arm(plan.name, models, counts, plan.lessons[0].augmented, plan.control, plan.kind, plan.in_pool)
