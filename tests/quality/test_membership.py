import numpy as np
import pandas as pd
import pytest
import torch
from scipy.ndimage import gaussian_filter
from sklearn.metrics import roc_auc_score

import benchmarks.membership as benchmark
from synthtrial.quality.membership import attack, membership
from synthtrial.quality.samples import Labelled


def test_it_finds_morph_and_is_at_chance_for_other_real_images():
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(60, 32, 32, 1)), (0, 1, 1, 0))
    seen, unseen, others = np.split((128 + 120 * noise).clip(0, 255).astype(np.uint8), 3)
    torch.manual_seed(0)

    def auc(made):
        sets = (Labelled(images, np.zeros(len(images), int)) for images in (made, seen, unseen))
        return membership(attack(*sets).assign(run=0)).auc

    leak, none = auc(benchmark.morphs(seen, 20)), auc(others)
    assert leak.ci_low > 0.5
    assert none.ci_low < 0.5 < none.ci_high


def scores(rng, runs=3, lead=0.0):
    """Patients recur in the runs with a score of their own, and one class is both easier to match and oftener seen."""
    label, own = np.arange(40) % 2, rng.normal(size=40)
    seen = rng.random((runs, 40)) < 0.4 + 0.3 * label
    score = own + 3 * label + lead * seen + rng.normal(size=seen.shape) / 3
    columns = {"run": np.arange(runs).repeat(40), "patient": np.tile(np.arange(40), runs)}
    return pd.DataFrame(columns | {"label": np.tile(label, runs), "seen": seen.ravel(), "lead": score.ravel()})


def test_the_auc_is_scikit_learns():
    table = scores(np.random.default_rng(0), runs=1, lead=1).assign(label=0)
    assert membership(table).auc.value == pytest.approx(roc_auc_score(table["seen"], table["lead"]))


def test_a_class_that_is_easier_to_match_is_no_leak():
    rng = np.random.default_rng(0)
    found = [membership(scores(rng)) for _ in range(30)]
    assert np.mean([one.auc.value for one in found]) == pytest.approx(0.5, abs=0.03)
    assert sum(one.gives_away for one in found) <= 2
    assert membership(scores(rng, lead=2)).gives_away


def test_too_few_patients_give_no_figure():
    assert membership(scores(np.random.default_rng(0), runs=1)[:8]) is None
