import json

from tests.tiny import HOSTILE


def test_the_verdict_has_both_comparisons_and_the_best_system(finished_study):
    verdict = json.loads((finished_study / "metrics/verdict.json").read_text())
    assert list(verdict["comparisons"]) == ["real+dcgan+aug", "real+dcgan"]
    for found in verdict["comparisons"].values():
        why = ["reason"] if found["verdict"] == "not_tested" else []
        assert list(found) == ["score", "control", "delta", "ci_low", "ci_high", "p", "verdict", *why]
        assert found["ci_low"] <= found["delta"] <= found["ci_high"]
    assert list(verdict["best"]) == ["balanced_accuracy", "accuracy", "auc"]


def test_class_names_reach_the_saved_model_unchanged(finished_study):
    saved = json.loads((finished_study / "models/best/model.json").read_text())
    assert saved["classes"] == sorted(HOSTILE.values())


def test_nothing_that_git_tracks_names_a_patient_or_a_file(finished_study):
    tracked = [file for file in (finished_study / "metrics").rglob("*") if file.is_file()]
    assert len(tracked) >= 3
    assert "secret" in (finished_study / "data/fetch/manifest.parquet").read_bytes().decode(errors="ignore")
    assert not [file for file in tracked if "secret" in file.read_text()]
