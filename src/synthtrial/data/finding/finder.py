"""Finding the file that a table's cell or an exclusion list's line means."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PureWindowsPath

from synthtrial.core.errors import UserError
from synthtrial.data.finding.entries import some, tidy
from synthtrial.data.finding.walk import origin_of, shared_start, stem, walk


def _parts(path: str) -> list[str]:
    """From the file's name upwards."""
    return [part for part in reversed(re.split(r"[\\/]", tidy(path).casefold())) if part not in ("", ".")]


class NameIndex:
    """Matches paths as people write them: in another letter case, with backslashes, without folders or extension."""

    def __init__(self, origins: Iterable[str]) -> None:
        self._by_name: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        self._folders: set[str] = set()
        for origin in origins:
            name, *folders = _parts(origin)
            self._folders.update(folders)
            # A spreadsheet turns the id 007 into 7.
            number = ["#" + stem(name).lstrip("0")] if stem(name).isdecimal() else []
            for key in {name, stem(name), *number}:
                self._by_name[key].append((origin, folders))

    def matches(self, written: str) -> list[str]:
        name, *folders = _parts(written) or [""]
        elsewhere = bool(PureWindowsPath(written).anchor) or ".." in folders
        depths = {}
        for origin, above in self._by_name.get(name) or self._by_name.get("#" + name.lstrip("0"), []):
            depth = shared_start([folders, above])
            # benign/1.png is never malignant/1.png, but C:\export\1.png may be images/1.png.
            if depth in (len(folders), len(above)) or (elsewhere and folders[depth] not in self._folders):
                depths[origin] = depth
        return [origin for origin, depth in depths.items() if depth == max(depths.values())]


class Finder:
    """Looks in the source's folder, then beside the table, then anywhere in the source."""

    def __init__(self, root: Path, images: dict[str, Path] | None = None, *, confined: bool = False) -> None:
        self.root, self._known, self._confined = Path(os.path.abspath(root)), images, confined  # noqa: PTH100

    @cached_property
    def _images(self) -> dict[str, Path]:
        return walk(self.root).images if self._known is None else self._known

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self._images)

    def find(self, written: str, table: Path, *, column: str = "path") -> tuple[str, Path]:
        """The origin and the file. For a file that is missing, the path where it should be."""
        relative = written.replace("\\", "/")
        if self._known and relative in self._known:
            return relative, self._known[relative]
        for base in (self.root, table.absolute().parent):
            path = Path(os.path.normpath(base / relative))
            inside = path.is_relative_to(self.root)
            if (inside or not self._confined) and os.path.isfile(path):  # noqa: PTH113 (no error for a long name)
                return origin_of(str(path.relative_to(self.root)) if inside else relative), path
        found = self._index.matches(written)
        if len(found) > 1:  # images/a.png and masks/a.png
            found = [origin for origin in found if ("mask" in origin.lower()) == (column == "mask")] or found
        if len(found) > 1:
            raise UserError(f"In {table.name}, '{written}' could be {some(found)}. Write the path with its folders.")
        if found:
            return found[0], self._images[found[0]]
        return relative, self.root / ".missing" / "file"
