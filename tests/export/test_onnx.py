import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from typer.testing import CliRunner

from synthtrial.cli.app import app
from synthtrial.compute import hardware
from synthtrial.export.selectors import as_onnx
from synthtrial.model.loaded import Model
from synthtrial.select.selectors import SELECTORS, fit_selector
from tests.model.stored import FILES, FROZEN


def test_onnx_runtime_agrees_with_predict(tmp_path, monkeypatch):
    """The stored model has a stack, a selector, temperatures, several views and a member that sees a smaller size."""
    monkeypatch.setattr(hardware, "has_bf16", lambda: False)
    monkeypatch.chdir(tmp_path)
    file, model = tmp_path / "model.onnx", Model(shutil.copytree(FROZEN / "format2", "models/best"))
    assert CliRunner().invoke(app, ["export", "onnx", "models/best", "model.onnx"]).exit_code == 0
    shutil.copytree(FROZEN / "images", "new-images")
    page, made = (Path(__file__).parents[2] / "docs/model.md").read_text(), {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], made)
    session, expected = onnxruntime.InferenceSession(file), model.predict(FILES).filter(like="p_").to_numpy()
    assert np.ptp(expected[:, 0]) > 0.3
    assert made["probabilities"] == pytest.approx(expected, abs=1e-3)
    assert session.run(None, {"images": made["images"][:1]})[0] == pytest.approx(expected[:1], abs=1e-3)
    assert json.loads(session.get_modelmeta().custom_metadata_map["synthtrial"])["classes"] == model.classes
    assert b"site-packages" not in file.read_bytes()


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize(("members", "components"), [([2], None), ([1, 3], None), ([0, 1, 3], 4)])
def test_every_selector_picks_the_same_in_onnx(name, members, components):
    descriptors = np.random.default_rng(0).normal(size=(140, 6)).astype(np.float32)
    trusted = np.take(members, descriptors[:40, : len(members)].argmax(1))
    fitted = fit_selector(name, descriptors[:40], trusted, 0, components)
    session = onnxruntime.InferenceSession(as_onnx(fitted).SerializeToString())
    assert session.run(None, {"X": descriptors[40:]})[0].tolist() == fitted.predict(descriptors[40:]).tolist()
