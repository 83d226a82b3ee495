"""The terminal. Markup is off, so that users' class and file names stay text."""

from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

console = Console(markup=False, highlight=False, emoji=False)
notices = Console(markup=False, highlight=False, emoji=False, stderr=True)

LOG_SECONDS = 45


class _Logged(Progress):
    """A log file cannot show a moving bar, so it gets a line now and then."""

    _logged = 0.0

    def advance(self, task_id: TaskID, advance: float = 1) -> None:
        self.update(task_id, advance=advance)

    def update(self, task_id: TaskID, **changes: Any) -> None:
        super().update(task_id, **changes)
        task = self.tasks[self.task_ids.index(task_id)]
        if not self.console.is_terminal and (elapsed := task.elapsed or 0) - self._logged >= LOG_SECONDS:
            self._logged = elapsed
            self.console.print(f"{task.description}: {task.percentage:.0f}% after {timedelta(seconds=int(elapsed))}")


def progress() -> Progress:
    """A bar with the time spent and the time remaining, on standard error."""
    return _Logged(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=notices,
        refresh_per_second=2,
        speed_estimate_period=120,
    )
