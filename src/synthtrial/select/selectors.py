"""The paper's nine selectors and its three ways to label their examples (its section 4.2)."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

SELECTORS: dict[str, Callable[[int], Any]] = {
    "extra_trees": lambda examples: ExtraTreesClassifier(),
    "svm": lambda examples: SVC(),
    "decision_tree": lambda examples: DecisionTreeClassifier(),
    "knn": lambda examples: KNeighborsClassifier(min(5, examples)),
    "gradient_boosting": lambda examples: GradientBoostingClassifier(max_features="sqrt"),
    "sgd": lambda examples: SGDClassifier(),
    "logistic": lambda examples: LogisticRegression(),
    "random_forest": lambda examples: RandomForestClassifier(),
    "mlp": lambda examples: MLPClassifier(max_iter=100),
}


def label_examples(
    probabilities: np.ndarray, labels: np.ndarray, labelling: str, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of an image's position and the member to trust, from probabilities as (member, image, class).

    Of the members that are right, `conf` takes the surest, `rand` any one, and `copy` makes an example of each.
    Where none is right, the one that gives the true class most probability counts as right.
    """
    images = np.arange(len(labels))
    confidence = probabilities[:, images, labels].T
    right = (probabilities.argmax(-1) == labels).T
    unsolved = ~right.any(1)
    right[unsolved, confidence[unsolved].argmax(1)] = True
    if labelling == "copy":
        positions, members = np.nonzero(right)
        return positions, members
    merit = confidence if labelling == "conf" else np.random.default_rng(seed).random(right.shape)
    return images, np.where(right, merit, -1).argmax(1)


def fit_selector(name: str, descriptors: np.ndarray, members: np.ndarray, seed: int) -> Any:
    """A scikit-learn model whose `predict` gives a member for each descriptor."""
    model = SELECTORS[name](len(members)) if len(np.unique(members)) > 1 else DummyClassifier()
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the budget is iterations
        return make_pipeline(StandardScaler(), model).fit(descriptors, members)
