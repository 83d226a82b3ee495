import shutil
from pathlib import Path

import pytest
from dvc.utils.cli_parse import to_path_overrides
from dvc.utils.hydra import apply_overrides

from synthtrial.core import params
from synthtrial.study.inputs import link_inputs
from synthtrial.sweep.experiments import inputs_are_hashed, overrides
from synthtrial.sweep.grid import applied
from tests.tiny import tiny_params

TEXTS = [r"_(\d+)\.png", "Größe é 肺炎", "ends\\", "a'b\"c: #d", "1e3", "no", "${runs}", r"\${x} \\${y}"]


@pytest.mark.parametrize("value", [*TEXTS, TEXTS, {"bénin, 1": r"\d", "2": 5}, 1e-5, None, []])
def test_a_sweeps_value_reaches_the_file_unchanged(tmp_path, monkeypatch, value):
    file = tmp_path / "params.yaml"
    file.write_text("runs: 3\ndata:\n  kept: 1\n  gone: 2\n")
    changes, environment = overrides(applied({"runs": 4, "data.new": value, "data.gone": "drop"}, params.load(file)))
    for name, text in environment.items():
        monkeypatch.setenv(name, text)
    apply_overrides(file, to_path_overrides(changes)["params.yaml"])
    assert params.load(file) == {"runs": 4, "data": {"kept": 1, "new": value}}


def test_a_point_is_reused_only_if_dvc_watches_its_data(export, tmp_path, monkeypatch):
    other = shutil.copytree(export, tmp_path / "other")
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")
    here, there = (tiny_params({"data": {"source": str(source)}}) for source in (export, other))
    link_inputs(here, Path())
    assert inputs_are_hashed(here.model_dump())
    assert not inputs_are_hashed(there.model_dump())
    shutil.rmtree(other / "masks")
    (other / "masks").symlink_to(export / "masks")  # DVC does not follow it
    link_inputs(there, Path())
    assert not inputs_are_hashed(there.model_dump())
