import pytest
from dvc.utils.cli_parse import to_path_overrides
from dvc.utils.hydra import apply_overrides

from synthtrial.core import params
from synthtrial.sweep.experiments import overrides
from synthtrial.sweep.grid import applied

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
