"""A table as a folder of Parquet parts, which a later run finishes if this one is stopped."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from antecede import stamps, writers
from antecede.errors import InputError
from antecede.files import PARTIAL_PREFIX, replacing

log = logging.getLogger(__name__)

_LOCK = "_lock"
_NOTICE = "This data set is unfinished. Run the same command again to finish it."
# Any write to a corpus changes these. `corpus_digest` says whether it changed what the job reads.
_INCIDENTAL = ("corpus_version", "corpus_documents")


def fill(
    folder: Path, about: Mapping[str, Any], count: int, make: Callable[[int], pl.DataFrame]
) -> tuple[list[Path], dict[str, Any]]:
    """Make those of `count` parts that are missing, and return them all with their record.

    Until the last is there, a file that is named as Parquet but is not keeps readers from taking some for all.
    """
    paths = [folder / f"part-{number:06}.parquet" for number in range(count)]
    folder.mkdir(exist_ok=True)
    check_folder(folder)
    with _alone(folder):
        begun = _begun(folder)
        if begun is not None and (reason := _difference(begun, about)):
            raise InputError(f"{folder} was made {reason}; name another output, or delete that one to start again")
        record = dict(begun or about)
        missing = [number for number, path in enumerate(paths) if not path.exists()]
        if begun and missing:
            log.warning("resuming: %s of %s parts are done already", count - len(missing), count)
        for scrap in folder.glob(f"{PARTIAL_PREFIX}*"):
            scrap.unlink()
        if missing:
            with replacing(folder / stamps.UNFINISHED) as marker:
                marker.write_text(json.dumps({"notice": _NOTICE, "about": record}, indent=1), "utf-8")
        for number in missing:
            writers.write_table([make(number)], paths[number], record)
        (folder / stamps.UNFINISHED).unlink(missing_ok=True)
    return paths, record


def check_folder(folder: Path) -> None:
    """Raise `InputError` unless it is new, empty or a data set."""
    if not folder.exists():
        return writers.check_place(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder for the data set")
    ours = ("part-[0-9]*.parquet", f"{PARTIAL_PREFIX}*", stamps.UNFINISHED, _LOCK, ".*")
    for path in folder.iterdir():
        if not any(map(path.match, ours)):
            raise InputError(f"{folder} holds other files, such as {path.name}: name a new or empty folder")
    return None


def _begun(folder: Path) -> Mapping[str, Any] | None:
    marker = folder / stamps.UNFINISHED
    if not marker.exists():
        return (stamps.read(folder) or {}) if any(folder.glob("part-*")) else None
    try:
        return dict(json.loads(marker.read_bytes())["about"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{marker} is damaged; delete {folder} to start again") from error


def _difference(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    if old.get("job") != new["job"]:
        return "by something else"
    for name in new:
        if name not in _INCIDENTAL and old.get(name) != new[name]:
            if name == "corpus_digest":
                return "from another corpus, or before this one changed"
            return f"with {name} {json.dumps(old.get(name))}, not {json.dumps(new[name])}"
    return None


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another process is writing {folder}") from None
    try:
        yield
    finally:
        lock.release()
        if not (folder / stamps.UNFINISHED).exists():
            (folder / _LOCK).unlink(missing_ok=True)
