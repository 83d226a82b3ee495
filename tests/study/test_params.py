import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from synthtrial.core import params
from synthtrial.core.errors import UserError
from synthtrial.study import presets
from synthtrial.study.params import Params
from synthtrial.study.writing import write_params
from tests.pipeline import ROOT
from tests.tiny import tiny_params

STUDIES = sorted(path.stem for path in presets.FOLDER.glob("*.yaml"))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("rums=3", "top level: unknown key 'rums'; did you mean 'runs'"),
        ("gen.generators.dcgan.step=5", r"gen\.generators\.dcgan: unknown key 'step'; did you mean 'steps'"),
        ("gen.generators.dcgan.size=100", r"gen\.generators\.dcgan\.size: 100 is not one of"),
        ("gen.generators.dcgan.method=dcgna", "did you mean 'dcgan'"),
        ("gen.seed_size=many", r"gen\.seed_size='many': .*integer.*'all'"),
        ("crop.method=segmnt", r"crop\.method='segmnt': .*'segment'"),
        ("train.recipe.steps=0", r"train\.recipe\.steps=0"),
        ("train.models.tuned.backbone=resnet_18", r"train\.models\.tuned\.backbone: .* did you mean 'resnet18'"),
        ("gen.generators.a;b={method: vae}", "should match pattern"),
        ("train.real_arms=[oversampling]", "already oversamples"),
        ("gen.seed_from=validation", r"stats\.family names no comparison"),
        ("crop.size=64", r"raise data\.size"),
    ],
)
def test_a_wrong_parameter_is_named_with_what_would_do(change, said):
    with pytest.raises(UserError, match=said):
        tiny_params(presets.parse_changes([change]))


@pytest.mark.parametrize("public", [None, "kather"])
@pytest.mark.parametrize("name", STUDIES)
def test_every_study_is_valid_at_each_size_and_survives_its_file(tmp_path, name, public):
    study = presets.load_study(name)
    seen = SimpleNamespace(public=public, has_masks=False, values={"source": "somewhere"})
    for paper in {False, "paper" in study}:
        chosen, file = presets.choose(study, seen, {}, paper=paper), tmp_path / f"{paper}.yaml"
        write_params(chosen, file)
        assert params.validate(params.load(file), Params) == chosen
        assert all(" # " in line for line in file.read_text().splitlines() if line.strip())


def test_the_repositorys_own_parameters_are_the_phantom_study(tmp_path):
    study = presets.load_study("phantom")
    write_params(presets.choose(study, None, {}, paper=False), tmp_path / "params.yaml", study["title"])
    assert (ROOT / "params.yaml").read_text() == (tmp_path / "params.yaml").read_text()


@pytest.mark.parametrize("line", range(4))
def test_the_parameters_of_the_first_releases_studies_open_with_every_value_kept(line):
    stored = json.loads(Path(__file__).with_name("params-0.1.0.jsonl").read_text().splitlines()[line])
    opened = params.validate(stored, Params).model_dump(mode="json")
    assert presets.merge(opened, stored) == opened != stored


def test_completing_a_file_keeps_the_users_values_and_comments(tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text("runs: 7  # as the protocol says\ngen:\n  seed_size: 50\n")
    write_params(params.validate(params.load(file), Params), file)
    assert "runs: 7  # as the protocol says" in file.read_text()
    assert params.load(file)["gen"]["seed_size"] == 50
    assert params.load(file)["gen"]["draws"] == 2
