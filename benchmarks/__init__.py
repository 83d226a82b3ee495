"""Speed, memory and robustness, as ratios in one run: `python -m benchmarks --help`."""

import sys
import types
from pathlib import Path

# The stage runner is the tests'. torch-fidelity installs a package of that name, which would hide our folder.
sys.modules["tests"] = types.ModuleType("tests")
sys.modules["tests"].__path__ = [str(Path(__file__).parents[1] / "tests")]
