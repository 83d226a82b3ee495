"""Worker processes on this machine. With several GPUs, each worker sees one."""

import contextlib
import functools
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any

from synthtrial.compute import hardware


@contextlib.contextmanager
def started(calls: Sequence[Callable[[], None]]) -> Iterator[list[Future[None]]]:
    """A future for each call. An error in the block ends the workers."""
    # Forking spares each worker seconds of imports, but CUDA, macOS and thread pools do not survive it.
    forks = sys.platform == "linux" and hardware.device().type == "cpu" and hardware.threads() == 1
    count = min(hardware.workers(), len(calls)) if forks else hardware.workers()
    pool = _pool("fork", count) if forks else _lasting_pool(count, Path.cwd())
    try:
        yield [pool.submit(call) for call in calls]
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        pool.shutdown()
        _lasting_pool.cache_clear()
        raise
    if forks:
        pool.shutdown()


def _pool(method: str, count: int) -> ProcessPoolExecutor:
    context = multiprocessing.get_context(method)
    return ProcessPoolExecutor(count, context, _start_worker, (context.Value("q", 0), hardware.gpus()))


@functools.lru_cache(maxsize=1)
def _lasting_pool(count: int, folder: Path) -> ProcessPoolExecutor:
    """Spawned workers are slow to start, so they serve the whole stage. They stay in the folder where they began."""
    return _pool("spawn", count)


def _start_worker(earlier: Any, gpus: list[str]) -> None:
    if gpus:  # before anything starts CUDA, which reads this once
        with earlier.get_lock():
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[earlier.value % len(gpus)]
            earlier.value += 1
    gc.freeze()  # what was imported stays, so no collection need walk through it
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the stage ends its workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    hardware.configure(hardware.threads())


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
