"""Where jobs are kept: `jobs/NAME` once finished, and `working/NAME` until then. NAME is the job's fingerprint."""

import contextlib
import os
import shutil
import time
from pathlib import Path

from filelock import FileLock, Timeout

DAY = 24 * 3600
KEEP_SECONDS = 30 * DAY
KEEP_WORKING_SECONDS = 7 * DAY


def working(result: Path) -> Path:
    return result.parents[1] / "working" / result.name


def lock(result: Path) -> FileLock:
    """Held by whoever works on a job. The system frees it when that process dies."""
    return FileLock(working(result).with_suffix(".lock"))


def publish(written: Path, final: Path) -> None:
    """Give a file or folder its final name, once all of it is on the disk."""
    for path in (written, *written.rglob("*")):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
    written.replace(final)


def clear_old(cache: Path) -> None:
    """Delete what nothing has used for long. This reads the whole store, so it is done once a day."""
    cleared = cache / "cleared"
    if _age(cleared) < DAY:
        return
    cleared.touch()
    for result in (cache / "jobs").iterdir():
        if _age(result) > KEEP_SECONDS:
            # Moved first, so that a half-deleted folder is never taken for a finished job.
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(result.rename(working(result).with_suffix(".old")), ignore_errors=True)
    for left in sorted((cache / "working").iterdir()):
        if _age(left) > KEEP_WORKING_SECONDS:
            with contextlib.suppress(Timeout), lock(cache / "jobs" / left.stem).acquire(blocking=False):
                shutil.rmtree(left, ignore_errors=True) if left.is_dir() else left.unlink(missing_ok=True)


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return float("inf")
