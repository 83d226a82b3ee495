"""Promise 4: the same study gives the same numbers, whatever the number of workers and the order of jobs."""

from synthtrial.compute import hardware
from tests.pipeline import run
from tests.tiny import EVERYTHING, digests, make_study


def test_another_number_of_workers_gives_the_same_files(full_study, export, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTHTRIAL_WORKERS", "1" if hardware.workers() > 1 else "3")
    again = run(make_study(tmp_path, {"data": {"source": str(export)}}, EVERYTHING))
    everything = ("data/**/*", "metrics/**/*", "models/**/*", "report/**/*")
    assert digests(again, *everything) == digests(full_study, *everything)


def test_a_job_does_not_depend_on_which_other_jobs_there_are(full_study, export, tmp_path):
    fewer = {"data": {"source": str(export)}, "runs": 1, "train": {"augment": "without", "real_arms": []}}
    alone = run(make_study(tmp_path, EVERYTHING, fewer), last="train")
    same = ("data/generate/*/weights/0-*", "data/train/**/real+cdcgan+sub/*/0.*", "data/train/real/**/real+sub/*/0.*")
    assert digests(alone, *same) == digests(full_study, *same)
