"""The paper's nine selectors, a deep one, and the paper's three ways to label their examples (its section 4.2)."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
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
    "deep": lambda examples: MLPClassifier((128, 64, 64), alpha=0.1, max_iter=40, learning_rate_init=3e-3),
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


def fit_selector(
    name: str, descriptors: np.ndarray, members: np.ndarray, seed: int, components: int | None = None
) -> Pipeline:
    """A scikit-learn model whose `predict` gives a member for each descriptor."""
    return next(fit_selectors([name], descriptors, members, seed, components))


def fit_selectors(
    names: list[str], descriptors: np.ndarray, members: np.ndarray, seed: int, components: int | None
) -> Iterator[Pipeline]:
    reducing = reducer(descriptors, components).fit(descriptors)
    examples = reducing.transform(descriptors)
    for name in names:
        model = SELECTORS[name](len(members)) if len(np.unique(members)) > 1 else DummyClassifier()
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the budget is iterations
            model.fit(examples, members)
        yield Pipeline([*reducing.steps, ("model", model)])


def reducer(descriptors: np.ndarray, components: int | None) -> Pipeline:
    """Unfitted: it standardises descriptors like these, and keeps their first principal components."""
    if not components:
        return make_pipeline(StandardScaler())
    return make_pipeline(StandardScaler(), PCA(min(components, *descriptors.shape), random_state=0))
