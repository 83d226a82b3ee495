"""The members side by side: what each scores on validation images, and what it costs."""

import pandas as pd

from synthtrial.core.columns import RUN
from synthtrial.outputs.methods import BEST, METHOD, Method
from synthtrial.outputs.select import SCORE
from synthtrial.outputs.train import Arm
from synthtrial.report.blocks import Table
from synthtrial.report.study import Study
from synthtrial.wording import words

ADVICE = "To ship one member, set select.best to its name. “synthtrial leaderboard” adds times on your machine."


def of(study: Study) -> Table | None:
    """None if there is nothing to choose from."""
    several = len(study.pool) > 1 and any(arm.costs for arm in study.arms)
    return leaderboard(study.arms, study.validation) if several else None


def leaderboard(arms: list[Arm], validation: pd.DataFrame) -> Table:
    """Best first. `validation` is the table that `select` writes."""
    scores, runs = validation.groupby(METHOD)[SCORE].mean(), validation[RUN].nunique()
    rows = [
        {
            "member": name,
            "validation": scores[method],
            "finals": sum(arm.finalist) if arm.finalist else None,
            "training_tflop": (cost.trained * cost.step + cost.answered * cost.forward) / 1e12,
            "image_gflop": cost.views * cost.forward / 1e9,
            "million_weights": cost.weights / 1e6,
        }
        for arm in arms
        for name, cost in arm.costs.items()
        if (method := Method("member", model=name).name) in scores
    ]
    values = pd.DataFrame(rows).sort_values("validation", ascending=False, kind="stable", ignore_index=True)
    shown = pd.DataFrame({"Member": values["member"], "Validation": values["validation"].map(words.percent)})
    if raced := values["finals"].notna().any():
        shown["Won its heat"] = [
            words.MISSING if pd.isna(won) else f"{won:g} of {words.count(runs, 'run')}" for won in values["finals"]
        ]
    costs = {"Training, TFLOP": "training_tflop", "An image, GFLOP": "image_gflop", "Weights, M": "million_weights"}
    shown = shown.assign(**{title: values[column].map("{:,.1f}".format) for title, column in costs.items()})
    caption = (
        f"Balanced accuracy on validation images, on which the best system has {words.percent(scores[BEST.name])}; and "
        "the cost of one run's training and of one answer, in floating-point operations."
    )
    caption += " A member that lost a heat is scored after a quarter of its steps." * bool(raced)
    return Table("leaderboard", "Leaderboard", caption, shown, values)
