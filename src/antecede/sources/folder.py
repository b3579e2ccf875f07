"""A watched folder: which of its files are new or changed, and no longer being written."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from antecede.errors import InputError
from antecede.readers.finding import accompanies, files_at
from antecede.sources import clock

QUIET_SECONDS = 5
UNFINISHED_SUFFIXES = (".part", ".partial", ".filepart", ".crdownload", ".download", ".opdownload", ".tmp", ".!qb")

Stamp = list[int]
"""A file's size and its two times of change. Copying can set the first time back, but never the second."""


class Survey(NamedTuple):
    unchanged: dict[str, Stamp]
    ready: dict[str, Stamp]
    unfinished: int


def survey(folder: Path, seen: Mapping[str, Stamp]) -> Survey:
    """Compare the folder with the stamps that were `seen`, which are keyed by the path below it."""
    stamps = dict(_stamps(folder))
    unchanged = {name: stamp for name, stamp in stamps.items() if seen.get(name) == stamp}
    changed = ready = {name: stamp for name, stamp in stamps.items() if name not in unchanged}
    if any(max(times) / 1e9 > clock.now() - QUIET_SECONDS for _, *times in changed.values()):
        clock.sleep(QUIET_SECONDS)
        ready = {name: stamp for name, stamp in _stamps(folder) if changed.get(name) == stamp}
    ready = {name: stamp for name, stamp in ready.items() if stamp[0]}  # a browser holds the name with an empty file
    return Survey(unchanged, ready, len(changed) - len(ready))


def _stamps(folder: Path) -> Iterator[tuple[str, Stamp]]:
    try:
        paths = files_at(folder)
    except InputError as error:
        if not str(error).endswith("holds no files"):  # which a watched folder may
            raise
        return
    names = set(map(str, paths))
    for path in paths:
        if not path.name.lower().endswith(UNFINISHED_SUFFIXES) and not accompanies(str(path), names):
            with suppress(FileNotFoundError):  # gone since it was listed
                status = path.stat()
                yield path.relative_to(folder).as_posix(), [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
