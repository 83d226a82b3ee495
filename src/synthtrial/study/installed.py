"""The installed release, beside the copy of the code that a study holds."""

import contextlib
import re
from importlib import metadata
from pathlib import Path

from packaging.version import Version

from synthtrial.core.terminal import notices

PACKAGE = Path(__file__).resolve().parents[1]
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").exists() else PACKAGE.parents[1]
"""Inside a wheel, or else the top of the checkout."""
OWN_CODE = "src/synthtrial"


def release_of(package: Path) -> Version:
    return Version(re.findall(r'__version__ = "(.+)"', (package / "report/release.py").read_text(encoding="utf-8"))[0])


def note_newer_release() -> None:
    """In a study, say so if `synthtrial upgrade` would bring a later release."""
    with contextlib.suppress(FileNotFoundError, metadata.PackageNotFoundError):  # a study runs without the package
        own = release_of(Path(OWN_CODE))
        installed = max(release_of(PACKAGE), Version(metadata.version("synthtrial")))  # in a stage, PACKAGE is the copy
        if installed > own:
            said = f"This study runs synthtrial {own}; {installed} is installed. `synthtrial upgrade` moves it there."
            notices.print(said, soft_wrap=True)
