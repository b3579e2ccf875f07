"""`checksums.json`. LanceDB keeps none, and would read a damaged file as other text or other hits.

Its files never change, so each is summed once, at the end of the write that made it.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from antecede.store.lance import manifest_file, sealed
from antecede.store.manifest import FORMAT

NAME = "checksums.json"
BLOBS = "blobs"
_TABLE_FILES = ("data/*", "_deletions/*", "_indices/*/*", "_versions/*.manifest")


@dataclass
class _Sums:
    antecede_format: int = FORMAT
    files: dict[str, str] = field(default_factory=dict)
    deleting: bool = False
    """Old files are being deleted, so one that is gone is no fault."""


def allow_deleting(folder: Path) -> None:
    sealed.write(folder / NAME, asdict(_Sums(files=_read_or_begin(folder).files, deleting=True)))


def update(folder: Path) -> None:
    old, tables = _read_or_begin(folder), manifest_file.read(folder).tables
    files = {name: digest for name, digest in old.files.items() if not old.deleting or (folder / name).exists()}
    for path in (path for table in tables for kind in _TABLE_FILES for path in folder.glob(f"{table}.lance/{kind}")):
        if (name := path.relative_to(folder).as_posix()) not in files and _is_final(path):
            files[name] = _digest(path)
    if (new := _Sums(files=files)) != old:
        sealed.write(folder / NAME, asdict(new))


def damaged(folder: Path) -> Iterator[str]:
    if not sealed.read(folder / manifest_file.NAME)[1]:
        yield f"{manifest_file.NAME} is damaged"
        return
    blobs = {f"{BLOBS}/{digest}": digest for digest in manifest_file.read(folder).blobs.values()}
    if (sums := _read(folder)) is None:
        yield f"{NAME} is damaged; `antecede add CORPUS` makes it again"
        sums = _Sums()
    for name, digest in (sums.files | blobs).items():
        try:
            if _digest(folder / name) != digest:
                yield f"{name} is damaged"
        except FileNotFoundError:
            yield from [f"{name} is missing"] * (name in blobs or not sums.deleting)
        except OSError as error:
            yield f"{name} cannot be read: {error.strerror}"


def _is_final(path: Path) -> bool:
    """A killed writer leaves files under temporary names, which a later one may use again."""
    return "#" not in path.name and not path.name.startswith(".")


def _read(folder: Path) -> _Sums | None:
    with suppress(FileNotFoundError):  # until the first write has ended
        content, is_intact = sealed.read(folder / NAME)
        return _Sums(**content) if is_intact else None
    return _Sums()


def _read_or_begin(folder: Path) -> _Sums:
    return _read(folder) or _Sums()


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
