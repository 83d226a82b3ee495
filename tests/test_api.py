import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from synthtrial.api import Model, UserError, compare, fit_generator
from synthtrial.data.finding.phantom import draw
from tests.model.stored import FILES, FROZEN

QUICK = {"side": 32, "size": 16, "width": 16, "steps": 2, "batch": 4}


def predictions():
    """Of 60 patients, the control is wrong for 30 and the other method for 6."""
    rows = [
        (method, run, image, image, "ab"[image % 2], "ab"[(image + (image < wrong)) % 2])
        for method, wrong in (("real", 30), ("mixed", 6))
        for run in range(3)
        for image in range(60)
    ]
    return pd.DataFrame(rows, columns=["method", "run", "image", "group", "label", "prediction"])


def test_the_docs_examples_run_and_leave_only_what_they_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FROZEN / "format2", "models/best")
    for number, file in enumerate(FILES):
        (folder := Path("images", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder)
    predictions().to_csv("predictions.csv", index=False)
    page, made = (Path(__file__).parents[1] / "docs/python.md").read_text(), {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example.replace("steps=300", "steps=2"), made)
    assert made["from_arrays"].drop(columns="path").equals(made["table"].drop(columns="path"))
    assert made["maps"] == ["heat-maps/0.png", "heat-maps/1.png"]
    assert made["samples"].images.shape == (16, 32, 32, 3)
    assert made["samples"].table["label"].value_counts().to_dict() == {"a": 8, "b": 8}
    assert len(list(Path("synthetic").glob("[ab]/*.png"))) == 16
    assert made["verdicts"].loc["mixed", ["delta", "verdict"]].tolist() == [pytest.approx(0.4), "helps"]
    assert {path.name for path in Path().iterdir()} == {"models", "images", "predictions.csv", "heat-maps", "synthetic"}


def test_a_generator_of_arrays_is_seeded_and_leaves_the_callers_stream_alone():
    grey, state = draw(4, 32, 0).images[..., 1], torch.get_rng_state()
    first, second = (fit_generator(grey, [0, 1] * 4, method="cdcgan", **QUICK) for _ in range(2))
    images = first.sample(3).images
    assert (first.classes, images.shape) == (["0", "1"], (6, 32, 32, 1))
    assert np.array_equal(second.sample(3).images, images)
    assert not np.array_equal(first.sample(3, seed=1).images, images)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: fit_generator(FILES, ["a"]), "12 images and 1 labels"),
        (lambda: fit_generator(FILES, "a" * 11 + "b"), "'b' has one image"),
        (lambda: fit_generator(FILES, method="dcgn"), "did you mean 'dcgan'"),
        (lambda: fit_generator(FILES, stepz=3), "stepz"),
        (lambda: fit_generator(FILES, count=3), "only has a meaning in a study"),
        (lambda: fit_generator(np.zeros((4, 3, 32, 32))), "has the shape"),
        (lambda: Model(FROZEN / "format2").predict(torch.zeros(3, 32, 32)), "A Tensor is no image"),
        (lambda: compare(predictions(), control="real", metric="f2"), "An option is not valid"),
    ],
)
def test_bad_input_gets_a_message(call, said):
    with pytest.raises(UserError, match=said):
        call()
