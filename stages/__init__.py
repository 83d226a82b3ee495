"""One script a DVC stage, run as `python -m stages.NAME` from the top of the study."""

import gc
import sys
from pathlib import Path

# A stage must run the code that DVC hashed: the copy beside it, also under `dvc exp run --temp`.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))

if sys.argv[0] == "-m":
    from synthtrial.core.errors import quiet_interrupts

    quiet_interrupts()
    gc.disable()  # a stage's imports make a million objects and no garbage; `run_stage` starts it again
