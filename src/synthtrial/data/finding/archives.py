"""Unpacking zip and tar files, once, within limits, and only into their own folder."""

import hashlib
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from synthtrial.core.errors import UserError
from synthtrial.core.terminal import progress

MAX_BYTES = 200 * 10**9
MAX_FILES = 2_000_000

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)


def unpack(archive: Path, downloads: Path) -> Path:
    """The archive's content, in a folder named after its hash. A killed run leaves no half-filled folder there."""
    with archive.open("rb") as file:
        folder = downloads / f"unpacked-{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
    if folder.is_dir():
        return folder
    downloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=downloads, prefix="partial-") as scratch:
        partial = Path(scratch, "content")
        partial.mkdir()
        try:
            # A tar that ends in a zip member also passes for a zip, so tar is asked first.
            (_untar if tarfile.is_tarfile(archive) else _unzip)(archive, partial)
            partial.rename(folder)
        except _DAMAGE as error:
            if not folder.is_dir():  # else a parallel experiment got there first
                raise UserError(
                    f"Cannot unpack {archive}: {error}. A source is a folder, a whole zip or tar file without a"
                    " password, a CSV, TSV or xlsx table, or a MedMNIST .npz."
                ) from None
    return folder


def _unzip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as packed, progress() as bar:
        members = packed.infolist()
        _admit_size(archive, sum(member.file_size for member in members), len(members), shutil.disk_usage(folder).free)
        seen: set[str] = set()
        for member in bar.track(members, description="Unpacking"):
            if not member.flag_bits & 0x800:  # macOS writes UTF-8 names without this flag
                with suppress(UnicodeError):
                    member.filename = member.filename.encode("cp437").decode()
            member.filename = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
            _admit_name(archive, member.filename, set() if member.is_dir() else seen)
            packed.extract(member, folder)


def _untar(archive: Path, folder: Path) -> None:
    size, free = 0, shutil.disk_usage(folder).free
    seen: set[str] = set()
    with tarfile.open(archive) as packed:
        for number, member in enumerate(packed, 1):
            size += member.size
            _admit_size(archive, size, number, free)
            _admit_name(archive, member.name, set() if member.isdir() else seen)
            if member.isdir():
                continue
            # Only plain files are written, so no link or device can lead outside. A link becomes a copy.
            try:
                content = packed.extractfile(member)
            except KeyError:
                content = None
            if content is None:
                raise UserError(f"{archive} holds '{member.name}', which is no file or links to something outside it.")
            (target := folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
                size += file.tell() - member.size
        # tarfile takes a file that was cut between two members for a whole one.
        assert packed.fileobj
        packed.fileobj.seek(packed.offset)
        if packed.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("the archive is cut short")


def _admit_name(archive: Path, name: str, seen: set[str]) -> None:
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts:
        raise UserError(
            f"{archive} holds '{name}', which points outside the archive. Pack it again with relative paths."
        )
    if name in seen:
        raise UserError(f"{archive} holds two files named '{name}', so one would be lost. Pack it again.")
    seen.add(name)


def _admit_size(archive: Path, size: int, files: int, free: int) -> None:
    if size > MAX_BYTES or files > MAX_FILES:
        raise UserError(
            f"{archive} unpacks to more than the limit of {MAX_BYTES / 1e9:g} GB or {MAX_FILES:,} files."
            " If you trust it, unpack it yourself and give the folder."
        )
    if size > free:
        raise UserError(f"{archive} unpacks to {size / 1e9:.1f} GB or more, but the disk has {free / 1e9:.1f} GB free.")
