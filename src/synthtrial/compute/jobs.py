"""Independent jobs, run side by side, resumed after an interruption and kept once finished."""

import functools
import os
import re
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError

from synthtrial.compute import cluster, current, store, workers
from synthtrial.compute.current import advance
from synthtrial.compute.fingerprint import fingerprint
from synthtrial.core.cache import cache_dir
from synthtrial.core.errors import UserError
from synthtrial.core.terminal import notices, progress

__all__ = ["Job", "advance", "run_jobs"]

TRIES = 3
FULL_DISK = re.compile(r"No space left|not enough space|quota exceeded|File too large|requested and \d+ written", re.I)
"""Python, Arrow, safetensors and NumPy share no error type or number for it."""


@dataclass(frozen=True)
class Job:
    """The call `function(folder, *arguments)`, which writes its results into the folder.

    The folder is empty, unless the job resumes from a checkpoint: then it holds what the job had written.
    """

    name: str
    function: Callable[..., None]
    arguments: tuple[object, ...]
    seed: int = 0
    steps: int = 1
    """How often the function calls `advance`."""


def run_jobs(title: str, jobs: Sequence[Job]) -> list[Path]:
    """Each job's folder of results, in order. A job that has finished before, in any experiment, is not run."""
    cache = cache_dir()
    for name in ("jobs", "working"):
        (cache / name).mkdir(parents=True, exist_ok=True)
    results = [
        cache / "jobs" / fingerprint(job.function.__module__, (job.function.__qualname__, job.seed, job.arguments))
        for job in jobs
    ]
    for result in filter(Path.exists, results):
        os.utime(result)
    store.clear_old(cache)
    pending = {result: job for result, job in zip(results, jobs, strict=True) if not result.exists()}
    if pending:
        resumed = sum(current.has_checkpoint(store.working(result)) for result in pending)
        note = f", {resumed} from a checkpoint" if resumed else ""
        _run_retrying(f"{title} ({len(pending)} of {len(set(results))} jobs to run{note})", pending)
    elif jobs:
        notices.print(f"{title}: already done")
    return results


def _run_retrying(title: str, pending: dict[Path, Job]) -> None:
    for attempt in range(TRIES):
        if attempt:
            notices.print("A worker was killed. Unfinished jobs go on from their last checkpoints.")
        try:
            return _run(title, pending)
        except BrokenExecutor:
            continue
    raise UserError(
        f"{title}: a worker was killed {TRIES} times, most likely for lack of memory or of disk space. "
        "Set SYNTHTRIAL_WORKERS=1, use a smaller batch or free some space, and run again. The work so far is kept."
    )


def _run(title: str, pending: dict[Path, Job]) -> None:
    calls = [functools.partial(_work, job, result) for result, job in pending.items()]
    with (cluster if cluster.address() else workers).started(calls) as futures, progress() as bar:
        task = bar.add_task(title, total=sum(job.steps for job in pending.values()))
        running = set(futures)
        while running:
            finished, running = wait(running, timeout=0.5, return_when=FIRST_EXCEPTION)
            for future in finished:
                future.result()
            steps = (
                current.steps_done(store.working(result)) if future in running else job.steps
                for future, (result, job) in zip(futures, pending.items(), strict=True)
            )
            bar.update(task, completed=sum(steps))


def _work(job: Job, result: Path) -> None:
    """Run in a worker. If an experiment beside this one is at the same job, this waits and takes its result."""
    folder, lock = store.working(result), store.lock(result)
    try:
        with lock:
            if not result.exists():
                _call(job, folder)
                store.publish(folder / "out", result)
            shutil.rmtree(folder, ignore_errors=True)
        Path(lock.lock_file).unlink(missing_ok=True)  # safe only now: whoever gets the lock finds the result
    except (OSError, SafetensorError) as error:
        if not FULL_DISK.search(str(error)):
            raise
        raise UserError(
            f"{job.name}: the disk that holds {result.parents[1]} is full. Free some space and run the same command "
            "again: it goes on from the last checkpoint."
        ) from None


def _call(job: Job, folder: Path) -> None:
    if not current.has_checkpoint(folder):
        shutil.rmtree(folder, ignore_errors=True)
    (folder / "out").mkdir(parents=True, exist_ok=True)
    for torn in folder.rglob(".tmp*"):  # safetensors writes under such names; anything else is written again
        torn.unlink()
    torch.manual_seed(job.seed)
    try:
        with current.working_in(folder):
            job.function(folder / "out", *job.arguments)
    except UserError as error:
        raise UserError(f"{job.name}: {error}") from None
