"""The verdict that comes before the pool."""

import shutil

import pytest

from synthtrial.core import params
from synthtrial.outputs.stats import StatsOutput, VerdictOutput
from synthtrial.stats.study import family_of
from synthtrial.study.writing import editor
from tests.pipeline import run


@pytest.mark.parametrize("name", ["scarce_study", "finished_study"])
def test_it_is_the_finished_studys_verdict(name, request):
    study = request.getfixturevalue(name)
    early = VerdictOutput(study).findings.load()
    assert early
    assert early == family_of(StatsOutput(study).summary.load().comparisons)


def judged(study, **stats):
    tree = params.load(study / "params.yaml")
    editor().dump(tree | {"stats": tree["stats"] | stats}, study / "params.yaml")
    return VerdictOutput(run(study, "verdict", "verdict")).findings.load()


def test_it_counts_as_a_look_once_whether_or_not_the_study_is_finished(scarce_study, tmp_path, capsys):
    study = shutil.copytree(scarce_study, tmp_path / "study", symlinks=True)

    def looks():
        return StatsOutput(run(study, "stat_test", "stat_test")).looks.load()

    (finding,) = judged(study)
    assert finding.sentence in " ".join(capsys.readouterr().out.split())
    assert looks() == 1
    judged(study, metric="auc")
    judged(study, metric="accuracy")
    assert looks() == 3


def test_it_says_nothing_while_selectors_are_on_trial(scarce_study, tmp_path):
    study = shutil.copytree(scarce_study, tmp_path / "study", symlinks=True)
    assert judged(study, family=["augmented", "selection"]) == []
