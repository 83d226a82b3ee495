"""What DVC's queue holds of an earlier sweep, which may have been interrupted."""

import shutil
from pathlib import Path

from dvc.repo import Repo
from dvc.repo.experiments.queue.celery import LocalCeleryQueue

from synthtrial.core.files import read_json

ANSWER_SECONDS = 5
"""How long a worker has to say what it is running."""


def in_queue() -> tuple[set[str], set[str]]:
    """The names of the experiments that are waiting or running, and of those that have ended."""
    with Repo() as repo:
        queue = repo.experiments.celery_queue
        _fail_abandoned(queue)
        tasks = queue.status()
    under_way = {str(task["name"]) for task in tasks if task["status"] in ("Queued", "Running")}
    return under_way, {str(task["name"]) for task in tasks} - under_way


def _fail_abandoned(queue: LocalCeleryQueue) -> None:
    """When a worker is killed, DVC takes its experiment to be running still, and waits for it without end.

    `dvc queue kill` would signal the old process number, which another program can have after a restart.
    """
    if not (running := list(queue._iter_active_tasks())):
        return
    workers = queue.celery.control.inspect(timeout=ANSWER_SECONDS).active() or {}
    attended = {task["id"] for tasks in workers.values() for task in tasks}
    for task, entry in running:
        if task.id not in attended and not task.ready():
            queue.celery.backend.mark_as_failure(task.id, None)
            if (record := Path(queue.get_infofile_path(entry.stash_rev))).exists():
                copy = Path(read_json(record)["root_dir"]).name  # of the study, with its images
                shutil.rmtree(Path(queue.wdir).with_name(copy), ignore_errors=True)
