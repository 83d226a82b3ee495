"""In a study that has its verdict: its control and its best system beside the floor, on the same splits.

    PYTHONPATH=src python PATH/TO/benchmarks/floor.py

The floor is a logistic regression on frozen DINOv2-small at 140 px, with no augmentation and no tuning.
"""

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from synthtrial.compute.rows import Rows
from synthtrial.nets.features import View, features_of
from synthtrial.nets.params import Encoder
from synthtrial.outputs.crop import CropOutput
from synthtrial.outputs.split import SplitOutput
from synthtrial.outputs.stats import StatsOutput
from synthtrial.study.recipe import DINO


def floor(runs: int | None = None) -> float:
    design, encoder = SplitOutput().design().first(runs), Encoder(backbone=DINO, size=140)
    parts = [design.part(run, role) for run in design.runs for role in ("train", "test")]
    features = features_of([View(encoder, Rows.of(CropOutput().images, part)) for part in parts])
    answers = []
    for train, test, learned, asked in zip(parts[::2], parts[1::2], features[::2], features[1::2], strict=True):
        model = LogisticRegression(alpha=50, class_weight="balanced", max_iter=1000).fit(learned[:], train["label"])
        answers.append(test[["image"]].assign(called=[design.classes[label] for label in model.predict(asked[:])]))
    table = pd.concat(answers).merge(SplitOutput().test_labels.load())
    return balanced_accuracy_score(table["label"], table["called"])


if __name__ == "__main__":
    summary, runs = StatsOutput().summary.load(), StatsOutput().tables["runs"].load().query("method == 'best'")
    print(f"{summary.headline.sentence}\nThe floor is {floor():.1%}.")
    best, own = summary.best["balanced_accuracy"], floor(len(runs))  # both pooled: a fold may lack a class
    print(f"The best system has {best:.1%} where the floor has {own:.1%}.")
    print(f"That is {(best - own) / (1 - own):.0%} less error.")
