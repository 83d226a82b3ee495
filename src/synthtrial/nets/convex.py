"""A logistic head on frozen features, fitted to its optimum. It has no seed, batches or stopping point to vary."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from synthtrial.core.columns import SERIES, STEP, VALUE
from synthtrial.nets.classifier import Classifier
from synthtrial.nets.fitting import Examples, TrainingData, balanced_log_loss
from synthtrial.nets.params import Encoder, Recipe


def fit_head(out: Path, encoder: Encoder, recipe: Recipe, data: TrainingData, penalty: float) -> None:
    """A job that writes what `fitting.fit_classifier` does."""
    from sklearn.linear_model import LogisticRegression  # a second of importing, which fine-tuning need not pay

    parts = [data.real, *([data.synthetic] if data.synthetic else [])]
    plain = data.real.views[0][:].astype(float)
    mean, spread = plain.mean(0), np.sqrt(plain.var(0).mean()) + 1e-8
    # Single precision ends as close to the optimum, in little over half the time.
    features = ((np.concatenate([part.rows()[:] for part in parts]) - mean) / spread).astype(np.float32)
    model = LogisticRegression(alpha=penalty, max_iter=1000)
    weights = _weights(data, recipe)
    rows, labels = np.nonzero(weights)  # a row with a soft label stands once for each of its classes
    model.fit(features[rows], labels, weights[rows, labels])

    weight, bias = np.zeros((len(data.parents), len(mean))), np.full(len(data.parents), -30.0)
    bias[model.classes_] = 0
    fitted = model.classes_[-len(model.coef_) :]  # of two classes, scikit-learn fits only the second
    weight[fitted], bias[fitted] = model.coef_ / spread, model.intercept_ - model.coef_ @ mean / spread
    network = Classifier(None, len(mean), data.parents)
    network.head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    for name in ["weights", *(f"weights.{number + 1}" for number in range(recipe.snapshots))]:
        network.save(out / f"{name}.safetensors", encoder)
    loss = balanced_log_loss(network.probabilities(data.validation.rows()), data.validation.labels)
    pd.DataFrame({STEP: [0], SERIES: "validation loss", VALUE: loss}).to_parquet(out / "curves.parquet")


def _weights(data: TrainingData, recipe: Recipe) -> np.ndarray:
    """A weight for each row and label. They add up to the number of real images, so views do not weaken the penalty.

    Each label gets as much as in the control: its real rows give up what synthetic rows bring it.
    """
    images = np.bincount(data.real.labels[: len(data.real.views[0])], minlength=len(data.parents))
    balanced = recipe.sampling == "balanced" or data.weighted_loss
    worth = np.full(len(images), images.sum() / np.count_nonzero(images)) if balanced else images

    def spread(examples: Examples, totals: np.ndarray) -> np.ndarray:
        labels = examples.labels
        targets = np.eye(len(images))[labels] if examples.soft is None else examples.soft
        return targets * (totals[labels] / np.bincount(labels)[labels])[:, None]

    if not data.synthetic or data.share is None:
        return spread(data.real, worth)
    made = spread(data.synthetic, worth * data.share)
    made *= np.minimum(1, worth / made.sum(0).clip(1e-12))
    alone = (data.share == 1) & np.isin(np.arange(len(images)), data.synthetic.labels)
    return np.r_[spread(data.real, np.where(alone, 0, (worth - made.sum(0)).clip(0))), made]
