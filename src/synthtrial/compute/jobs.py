"""Independent jobs, run side by side and kept once finished."""

import functools
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from synthtrial.compute import hardware
from synthtrial.compute.fingerprint import fingerprint
from synthtrial.core.cache import cache_dir
from synthtrial.core.errors import UserError
from synthtrial.core.terminal import notices, progress

KEEP_SECONDS = 30 * 24 * 3600

_done: Any = None  # in a worker: the steps of all jobs, shared with the progress bar
_own = 0  # and those of its present job


@dataclass(frozen=True)
class Job:
    """The call `function(folder, *arguments)`, which writes its results into the empty folder."""

    name: str
    function: Callable[..., None]
    arguments: tuple[object, ...]
    seed: int = 0
    steps: int = 1
    """How often the function calls `advance`."""


def advance(steps: int = 1) -> None:
    """Move the progress bar, if there is one."""
    global _own
    if _done is not None:
        _own += steps
        with _done.get_lock():
            _done.value += steps


def run_jobs(title: str, jobs: Sequence[Job]) -> list[Path]:
    """Each job's folder of results, in order. A job that has finished before, in any experiment, is not run."""
    store = cache_dir() / "jobs"
    store.mkdir(parents=True, exist_ok=True)
    folders = [
        store / fingerprint(job.function.__module__, (job.function.__qualname__, job.seed, job.arguments))
        for job in jobs
    ]
    pending = {folder: job for folder, job in zip(folders, jobs, strict=True) if not folder.exists()}
    if pending:
        _run(f"{title} ({len(pending)} of {len(set(folders))} jobs to run)", pending)
    elif jobs:
        notices.print(f"{title}: already done")
    for folder in folders:
        folder.touch()
    for folder in store.iterdir():
        if folder.exists() and time.time() - folder.stat().st_mtime > KEEP_SECONDS:
            _discard(folder)
    return folders


def _run(title: str, pending: dict[Path, Job]) -> None:
    # Forking spares each worker seconds of imports, but CUDA, macOS and thread pools do not survive it.
    forks = sys.platform == "linux" and hardware.device().type == "cpu" and hardware.threads() == 1
    count = min(hardware.workers(), len(pending)) if forks else hardware.workers()
    pool, done = _pool("fork", count) if forks else _lasting_pool(count, Path.cwd())
    done.value = 0
    running = {pool.submit(_work, job, folder) for folder, job in pending.items()}
    try:
        with progress() as bar:
            task = bar.add_task(title, total=sum(job.steps for job in pending.values()))
            while running:
                finished, running = wait(running, timeout=0.5, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                bar.update(task, completed=done.value)
    except BaseException as error:
        for worker in multiprocessing.active_children():
            worker.terminate()
        pool.shutdown()
        _lasting_pool.cache_clear()
        if isinstance(error, BrokenProcessPool):
            raise UserError(
                f"{title}: a worker was killed, most likely for lack of memory. "
                "Set SYNTHTRIAL_WORKERS=1 or use a smaller batch, and run again. Finished jobs are kept."
            ) from None
        raise
    if forks:
        pool.shutdown()


def _pool(method: str, count: int) -> tuple[ProcessPoolExecutor, Any]:
    """Workers, and the count of their steps."""
    context = multiprocessing.get_context(method)
    done = context.Value("q", 0)
    return ProcessPoolExecutor(count, context, _start_worker, (done,)), done


@functools.lru_cache(maxsize=1)
def _lasting_pool(count: int, folder: Path) -> tuple[ProcessPoolExecutor, Any]:
    """Spawned workers are slow to start, so they serve the whole stage. They stay in the folder where they began."""
    return _pool("spawn", count)


def _start_worker(done: Any) -> None:
    global _done
    _done = done
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the stage ends its workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    hardware.configure(hardware.threads())


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(job: Job, folder: Path) -> None:
    global _own
    _own = 0
    torch.manual_seed(job.seed)
    unfinished = Path(tempfile.mkdtemp(prefix="unfinished-", dir=folder.parent))
    try:
        job.function(unfinished, *job.arguments)
        if not folder.exists():  # an experiment beside this one may have finished the same job
            unfinished.rename(folder)
    except UserError as error:
        raise UserError(f"{job.name}: {error}") from None
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    advance(job.steps - _own)


def _discard(folder: Path) -> None:
    """Renamed first, so that a half-deleted folder is never taken for a finished job."""
    shutil.rmtree(folder.rename(folder.with_name(f"unfinished-{folder.name}")), ignore_errors=True)
