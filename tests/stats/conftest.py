import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def predictions():
    """Makes a table for `compare`: two images a patient, and methods whose evidence is `skill` noise widths strong."""

    def make(skills, *, patients=60, runs=4, folds=False, classes=("normal", "pneumonia"), seed=0):
        rng = np.random.default_rng(seed)
        group = np.arange(2 * patients) // 2
        label = np.minimum(np.arange(patients) * (len(classes) + 1) // patients, len(classes) - 1)[group]
        names, parts = np.array(classes), []
        for method, skill in skills.items():
            for run in range(runs):
                odds = np.exp(skill * np.eye(len(classes))[label] + rng.normal(size=(len(label), len(classes))))
                part = pd.DataFrame(odds / odds.sum(1, keepdims=True), columns=[f"p_{name}" for name in classes])
                part = part.assign(method=method, run=run, image=np.arange(len(label)), group=group)
                part = part.assign(label=names[label], prediction=names[odds.argmax(1)])
                parts.append(part[group % runs == run] if folds else part)
        return pd.concat(parts, ignore_index=True)

    return make
