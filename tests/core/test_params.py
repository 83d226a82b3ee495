import pandas as pd
import pytest

from synthtrial.core import params
from synthtrial.core.cache import cache_dir
from synthtrial.core.errors import UserError
from synthtrial.core.files import write_csv
from synthtrial.nets.params import Recipe


def test_a_rate_as_dvc_writes_it_is_a_number(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("train:\n  recipe:\n    lr: 1e-05\n")
    assert params.read("train.recipe", Recipe).lr == 0.00001
    with pytest.raises(UserError, match=r"has no 'train\.pool'"):
        params.read("train.pool", dict)


@pytest.mark.parametrize(
    ("text", "said"), [("a: [1", "not valid YAML"), ("a: 1\na: 2", "not valid YAML"), ("", "holds no")]
)
def test_a_broken_file_is_named(tmp_path, text, said):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(UserError, match=said):
        params.load(tmp_path / "params.yaml")


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=name": ["=1+1", "plain"], "number": [-1.5, 2]}))
    assert (tmp_path / "t.csv").read_text().splitlines() == ["'=name,number", "'=1+1,-1.5", "plain,2"]


def test_a_temporary_experiment_shares_its_studys_cache(tmp_path, monkeypatch):
    copy = tmp_path / ".dvc/tmp/exps/standalone/tmp123"
    copy.mkdir(parents=True)
    for folder in (tmp_path, copy):
        monkeypatch.chdir(folder)
        assert cache_dir() == tmp_path / ".dvc/tmp/synthtrial"
