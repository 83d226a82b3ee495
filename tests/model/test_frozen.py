import pandas as pd
import pytest

from synthtrial.compute import hardware
from synthtrial.model.loaded import Model
from tests.model.stored import FROZEN


@pytest.mark.parametrize("name", ["format1", "format2"])
def test_a_stored_model_opens_and_answers_as_it_did(name, monkeypatch):
    monkeypatch.setattr(hardware, "has_bf16", lambda: False)  # the same arithmetic on every machine
    expected = pd.read_csv(FROZEN / f"{name}.csv")
    found = Model(FROZEN / name).predict([FROZEN / "images" / file for file in expected.pop("path")])
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=2e-3)
