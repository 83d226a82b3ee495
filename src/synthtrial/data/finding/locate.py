"""From a path, URL or name to something on this disk."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from synthtrial.core.errors import UserError, nearest
from synthtrial.core.terminal import notices
from synthtrial.data.finding.params import PHANTOM
from synthtrial.data.finding.public import PUBLIC

_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def local_path(source: str | None) -> Path | None:
    """None for the phantom, a URL or a public set's name. A file or folder of that name wins over the public set."""
    if not source or source == PHANTOM or is_url(source):
        return None
    path = Path(source).expanduser()
    return None if source.lower() in PUBLIC and not path.exists() else path


def locate(source: str, checksum: str | None, downloads: Path) -> Path:
    """The file or folder that `source` means, downloaded if need be, and checked against its checksum."""
    if path := local_path(source):
        if not path.exists():
            raise UserError(
                f"'{source}' does not exist (looked for {path.absolute()}). Give a folder, an archive, a table, a URL,"
                f" or a built-in name such as '{nearest(source, [PHANTOM, *PUBLIC])}'."
            )
        if checksum:
            _verify(path, checksum)
        return path
    if known := PUBLIC.get(source.lower()):
        if not known.checksum:
            raise UserError(f"Download {known.name} by hand from {known.url}, then give the file's path as the source.")
        return _download(known.url, checksum or known.checksum, downloads, known.name + ".npz" * bool(known.classes))
    url, _, fragment = source.partition("#")
    if not (checksum := checksum or fragment):
        raise UserError(
            "A URL needs a checksum, so that the study cannot change unseen. Set data.checksum (--checksum for"
            " `synthtrial check`), or end the URL with #sha256=... `sha256sum FILE` prints it."
        )
    return _download(url, checksum, downloads, re.sub(r"[^\w.-]|^\.|^$", "_", urlsplit(url).path.rpartition("/")[2]))


def _parse(checksum: str) -> tuple[str, str]:
    digits = re.split("[:=]", checksum.lower())[-1].strip()
    if len(digits) not in _ALGORITHMS or not re.fullmatch("[0-9a-f]+", digits):
        raise UserError(
            f"'{checksum}' is not a checksum. Write sha256: and the 64 digits that `sha256sum FILE` prints."
        )
    return _ALGORITHMS[len(digits)], digits


def _verify(path: Path, checksum: str) -> None:
    import pooch

    if path.is_dir():
        raise UserError(f"A checksum is for one file, but {path} is a folder. Set data.checksum to null.")
    algorithm, digits = _parse(checksum)
    if (found := pooch.file_hash(str(path), algorithm)) != digits:
        raise UserError(
            f"{path} fails its checksum: it has {algorithm}:{found}, not {digits}."
            " Copy the file again or, if it was meant to change, update data.checksum."
        )


def _download(url: str, checksum: str, downloads: Path, name: str) -> Path:
    import pooch

    algorithm, digits = _parse(checksum)
    folder, host = downloads / digits[:16], urlsplit(url).hostname
    if not (folder / name).exists():
        notices.print(f"Downloading {name} from {host}")
    pooch.get_logger().setLevel("WARNING")  # it would print the URL, which may hold a token
    try:
        return Path(pooch.retrieve(url, f"{algorithm}:{digits}", name, folder, progressbar=notices.is_terminal))
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise UserError(
            f"Could not download {name} from {host} ({f'HTTP {status}' if status else type(error).__name__})."
            " Check the address and the network, or download it by hand and give the file's path as the source."
        ) from None
    except ValueError as error:
        raise UserError(
            f"The download fails its checksum. Try again or, if the file has changed, update the checksum. {error}"
        ) from None
