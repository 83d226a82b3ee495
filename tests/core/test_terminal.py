import os
import signal
import subprocess
import sys

import pytest

from synthtrial.core import terminal
from tests.pipeline import ROOT


def test_a_log_file_gets_a_line_of_progress_at_least_once_a_minute(capsys):
    clock = [0]
    with terminal.progress() as bar:
        bar.get_time = lambda: clock[0]
        task = bar.add_task("Training", total=200)
        for clock[0] in range(1, 101):
            bar.advance(task)
        lines = capsys.readouterr().err.splitlines()
    assert lines == ["Training: 22% after 0:00:45", "Training: 45% after 0:01:30"]


@pytest.mark.parametrize("command", [["stages.train_real"], ["synthtrial", "estimate"]])
def test_ctrl_c_during_imports_gives_no_traceback(command):
    process = subprocess.Popen(
        [sys.executable, "-X", "importtime", "-m", *command],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(ROOT / "src")},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    next(line for line in process.stderr if "pydantic" in line)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.stderr.read()
    assert process.wait() != 0
