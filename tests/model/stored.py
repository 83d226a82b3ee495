"""Models that earlier code saved. These files are never made again: a change that breaks them breaks users' models."""

import json
import shutil
from pathlib import Path

FROZEN = Path(__file__).with_name("frozen")
FILES = sorted((FROZEN / "images").iterdir())


def edited(name, folder, change):
    """A copy whose model.json has been through `change`."""
    saved = json.loads((shutil.copytree(FROZEN / name, folder) / "model.json").read_text())
    change(saved)
    (folder / "model.json").write_text(json.dumps(saved))
    return folder
