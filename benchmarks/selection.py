"""synthtrial's selectors beside DESlib's methods, on one pool of weak classifiers. There is no target."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from benchmarks.measuring import measure
from benchmarks.training import discs
from synthtrial.select import dynamic
from synthtrial.select.selectors import SELECTORS, fit_selector, label_examples


def selection(sheet, large):
    images, labels = discs(3000 if large else 300, 32, 0)
    eyes = np.random.default_rng(0).permutation(np.arange(len(labels)).reshape(-1, 2))  # a patient a row
    training, known, tested = np.array_split(eyes.ravel(), 3)

    def pool():
        places = PCA(32, random_state=0).fit_transform(images.reshape(len(images), -1) / 255)
        members = [LogisticRegression().fit(places[part], labels[part]) for part in np.array_split(training, 5)]
        return places, np.stack([member.predict_proba(places) for member in members])

    def ours(name):
        rows, members = label_examples(opinions[:, known], labels[known], "conf", 0)
        return opinions[fit_selector(name, places[known][rows], members, 0).predict(places[tested]), tested]

    def theirs(name):
        both = np.r_[known, tested]
        return dynamic.answer(name, places[both], opinions[:, both], np.arange(len(known)), labels[known])[len(known) :]

    places, opinions = measure(pool).value
    for source, function, names in (("DESlib", theirs, dynamic.METHODS), ("synthtrial", ours, SELECTORS)):
        for name in names:
            found = measure(function, name)
            sheet.row(
                f"{source}, {name}", found, quality=f"accuracy {np.mean(found.value.argmax(1) == labels[tested]):.3f}"
            )
