"""Time and memory of work in a process of its own, and the table that shows them."""

import contextlib
import io
import multiprocessing
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from rich.table import Table

from synthtrial.core.terminal import console

ROOT = Path(__file__).parents[1]
FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu: float
    gigabytes: float
    """The peak sum over all its processes, without mapped files. Pages that forks share count once for each."""
    value: Any = None


def measure(function, *arguments) -> Measured:
    """In a fork, so that imports are done, nothing is warm, and this process never starts threads or CUDA."""
    answers, answer = FORK.Pipe(duplex=False)

    def work():
        with silenced():
            answer.send(function(*arguments))

    start, cpu = time.perf_counter(), _cpu()
    (child := FORK.Process(target=work)).start()
    answer.close()
    peak = _memory(child.pid)
    while not answers.poll(0.2):
        peak = max(peak, _memory(child.pid))
    seconds, value = time.perf_counter() - start, answers.recv()
    child.join()
    return Measured(seconds, _cpu() - cpu, peak / 1e9, value)


@contextlib.contextmanager
def silenced():
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield


def total(parts) -> Measured:
    seconds, cpu, gigabytes = zip(*((part.seconds, part.cpu, part.gigabytes) for part in parts), strict=True)
    return Measured(sum(seconds), sum(cpu), max(gigabytes))


def environment() -> dict[str, str]:
    """For commands, which must run this checkout's code."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    author = {f"GIT_{who}_{what}": "a@localhost" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    usual = {"PYTHONDONTWRITEBYTECODE": "", "DVC_NO_ANALYTICS": "1"}
    return os.environ | author | usual | {"PYTHONPATH": f"{ROOT / 'src'}:{ROOT}", "PATH": path}


def python(folder, *arguments) -> Measured:
    """`python -m ARGUMENTS` in a folder, imports included."""
    command = [sys.executable, "-m", *map(str, arguments)]
    start, cpu, peak = time.perf_counter(), _cpu(), 0
    with Path("log").open("w") as log:
        child = subprocess.Popen(command, cwd=folder, env=environment(), stdout=log, stderr=log)
    while child.returncode is None:
        peak = max(peak, _memory(child.pid))
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(0.2)
    if child.returncode:
        raise RuntimeError(Path("log").read_text())
    return Measured(time.perf_counter() - start, _cpu() - cpu, peak / 1e9)


class Sheet:
    """One part's measurements and targets."""

    def __init__(self, title: str) -> None:
        self.table = Table("what", "seconds", "CPU seconds", "peak GB", "times as fast", "quality", title=title)
        self.targets: list[tuple[str, bool]] = []

    def row(self, name: str, found: Measured, rival: Measured | None = None, quality: str = "") -> None:
        ratio = f"{rival.seconds / found.seconds:.2f}" if rival else ""
        self.table.add_row(name, f"{found.seconds:.1f}", f"{found.cpu:.1f}", f"{found.gigabytes:.2f}", ratio, quality)

    def at_least(self, name: str, value: float, target: float) -> None:
        self.targets.append((f"{name}: {value:.3g}, of at least {target:g}", value >= target))

    def at_most(self, name: str, value: float, target: float) -> None:
        self.targets.append((f"{name}: {value:.3g}, of at most {target:g}", value <= target))

    def show(self) -> bool:
        """Whether every target was met."""
        if self.table.rows:
            console.print(self.table)
        for text, met in self.targets:
            console.print("met   " if met else "MISSED", text)
        return all(met for _, met in self.targets)


def _cpu() -> float:
    return os.times().children_user + os.times().children_system


def _memory(pid: int) -> int:
    held = 0
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in (root := psutil.Process(pid), *root.children(recursive=True)):
            memory = process.memory_info()
            held += memory.rss - memory.shared
    return held
