"""Opening a corpus folder for reading or writing."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from antecede.errors import AntecedeError, CorpusError, first_line
from antecede.files import PARTIAL_PREFIX
from antecede.store.lance import checksums, locks, manifest_file
from antecede.store.manifest import Manifest
from antecede.store.protocol import Snapshot, Writer

if TYPE_CHECKING:
    from antecede.store.lance.snapshot import LanceSnapshot

DISK_FULL = ("no space left", "quota exceeded", "not enough space")
INDEX_CACHE_BYTES = 1 << 30
METADATA_CACHE_BYTES = 1 << 27


class LanceStore:
    """LanceDB takes over a second to import, so that waits until the folder has proved to be a corpus."""

    def __init__(self, folder: Path) -> None:
        self._shown = folder
        self._folder = folder.expanduser().resolve()
        self._latest: LanceSnapshot | None = None

    @cached_property
    def _database(self) -> Any:
        import lancedb

        return lancedb.connect(self._folder, session=lancedb.Session(INDEX_CACHE_BYTES, METADATA_CACHE_BYTES))

    def exists(self) -> bool:
        return self._is_ours() and manifest_file.read(self._folder).holds_corpus(self._shown)

    def _is_ours(self) -> bool:
        with explained(self._shown, "read"):
            if not self._folder.exists():
                return False
            if not self._folder.is_dir():
                raise CorpusError(f"{self._shown} is a file, not a corpus folder")
            names = {path.name for path in self._folder.iterdir() if not path.name.startswith(PARTIAL_PREFIX)}
        if manifest_file.NAME in names:
            return True
        if names - {locks.FOLDER, ".DS_Store", "lost+found"}:
            raise CorpusError(f"{self._shown} is not a corpus: it holds other files and no {manifest_file.NAME}")
        return False

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        if not self.exists():
            raise CorpusError(f"there is no corpus at {self._shown}")
        from antecede.store.lance.snapshot import LanceSnapshot

        with locks.reading(self._folder), explained(self._shown, "read"):
            current, snapshot = manifest_file.read(self._folder), self._latest
            if snapshot is None or snapshot.version != current.version:
                snapshot = self._latest = LanceSnapshot(self._folder, self._database, current, snapshot)
            yield snapshot

    @contextmanager
    def write(self) -> Iterator[Writer]:
        from antecede.store.lance.writer import LanceWriter

        self._is_ours()
        with explained(self._shown, "write to"), locks.writing(self._folder):
            if not (self._folder / manifest_file.NAME).exists():
                manifest_file.write(self._folder, Manifest())  # marks the folder as ours before any table is in it
            yield LanceWriter(self._folder, self._database, manifest_file.read(self._folder))
            checksums.update(self._folder)

    def damaged_files(self) -> list[str]:
        with locks.reading(self._folder), explained(self._shown, "read"):
            return list(checksums.damaged(self._folder))


@contextmanager
def explained(corpus: Path, action: str) -> Iterator[None]:
    """Turn the faults of the disk, and of LanceDB, which raises only built-in types, into one line."""
    try:
        yield
    except AntecedeError, BrokenPipeError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        if any(sign in str(error).lower() for sign in DISK_FULL):
            raise CorpusError(f"the disk is full; {corpus} has lost nothing: free some space and run again") from error
        raise CorpusError(f"cannot {action} corpus {corpus}: {first_line(error)}") from error
