"""Archives, unpacked one member at a time. A member's name is only ever shown: it never becomes a path."""

import bz2
import gzip
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from antecede.documents import Rejection
from antecede.errors import InputError, first_line
from antecede.readers.finding import accompanies, is_hidden
from antecede.readers.formats import container

NESTING_LIMIT = 5
EXPANSION_LIMIT = 200
FREE_BYTES = 100_000_000

_BLOCK = 2**16
_MEMBER_BYTES = 4096  # what even an empty member costs, so that their number is limited too
_TAIL = 2**22
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, OSError, NotImplementedError)


@dataclass(frozen=True)
class File:
    """A local file. A `member` was found in a folder or archive. One that is `cut` lacks its end."""

    path: Path
    name: str
    member: bool = False
    cut: bool = False


@dataclass(frozen=True)
class Skipped:
    name: str


Unpacked = Iterator[File | Skipped | Rejection]


class _BrokenError(Exception):
    """An archive's fault, as opposed to the scratch folder's."""


def unpacked(file: File) -> Unpacked:
    """The file itself, or all that it holds. Each exists only until the next is asked for."""
    return _Unpacker(file).contents(file, 0)


class _Unpacker:
    def __init__(self, outermost: File) -> None:
        self._name = outermost.name
        self._left = FREE_BYTES + EXPANSION_LIMIT * outermost.path.stat().st_size

    def contents(self, file: File, depth: int) -> Unpacked:
        kind = container(file.path)
        if kind not in ("zip", "tar", *_DECOMPRESSORS):
            yield file
            return
        if depth == NESTING_LIMIT:
            raise InputError(f"{self._name} nests archives deeper than the limit of {NESTING_LIMIT}")
        try:
            yield from self._zip(file, depth + 1) if kind == "zip" else self._stream(file, kind, depth + 1)
        except EOFError:
            yield Rejection(file.name, "the file", "is cut short: only what comes before the cut was read")
        except (_BrokenError, zipfile.BadZipFile, tarfile.TarError) as error:
            yield Rejection(file.name, "the file", f"is damaged or cut short ({first_line(error)})")

    def _zip(self, file: File, depth: int) -> Unpacked:
        if zipfile.is_zipfile(file.path):
            with zipfile.ZipFile(file.path) as archive:
                members, names = archive.infolist(), set(archive.namelist())
                # A cut archive of archives may end in a member's own directory, which leaves a gap at the start.
                if min((member.header_offset for member in members), default=0) == 0 and all(
                    member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members
                ):
                    self._check(sum(member.file_size for member in members) <= self._left)
                    for member in members:
                        try:
                            yield from self._member(file, member.filename, _zipped(archive, member), depth, names)
                        except (_BrokenError, EOFError) as error:
                            yield Rejection(f"{file.name}/{member.filename}", "the file", f"is unreadable ({error})")
                    return
        yield from self._zip_from_the_start(file, depth)

    def _zip_from_the_start(self, file: File, depth: int) -> Unpacked:
        """For what `zipfile` cannot do: archives without their end, and the Deflate64 of large Windows ones."""
        from stream_unzip import TruncatedDataError, UnzipError, stream_unzip

        def translated(items: Iterable[Any]) -> Iterator[Any]:
            try:
                yield from items
            except TruncatedDataError as error:
                raise EOFError from error
            except UnzipError as error:
                raise _BrokenError(type(error).__name__) from error

        with file.path.open("rb") as raw:
            for name, _, pieces in translated(stream_unzip(_blocks(raw))):
                blocks = self._paced(translated(pieces), raw.tell)
                yield from self._member(file, name.decode(errors="replace"), blocks, depth)
                for block in blocks:  # of a member that was skipped
                    self._spend(len(block))

    def _stream(self, file: File, kind: str, depth: int) -> Unpacked:
        decompressed: Callable[..., Any] = _DECOMPRESSORS.get(kind, lambda stream: stream)
        with file.path.open("rb") as raw:
            is_tar = next(_blocks(decompressed(raw), 512), b"")[257:262] == b"ustar"
            raw.seek(0)
            blocks = self._paced(_blocks(decompressed(raw)), raw.tell)
            if not is_tar:
                yield from self._through_scratch(file, blocks, depth)
                return
            with tarfile.open(fileobj=_Reader(blocks), mode="r|", bufsize=_BLOCK) as archive:  # type: ignore[call-overload]
                for member in archive:
                    if member.isfile():
                        self._check(member.size <= self._left)
                        yield from self._member(file, member.name, _blocks(archive.extractfile(member)), depth)
                    elif not member.isdir():
                        yield Skipped(f"{file.name}/{member.name}")
                # A whole archive ends in zeros, whereas `tarfile` takes a cut between members for the end.
                if sum(map(len, blocks)) + len(archive.fileobj.read(512)) < 512:
                    raise EOFError

    def _member(
        self, archive: File, name: str, blocks: Iterator[bytes], depth: int, neighbours: Collection[str] = ()
    ) -> Unpacked:
        self._spend(_MEMBER_BYTES)
        if name.endswith("/") or is_hidden(name):
            return
        file = File(archive.path, f"{archive.name}/{name.removeprefix('./')}", member=True)
        yield from [Skipped(file.name)] if accompanies(name, neighbours) else self._through_scratch(file, blocks, depth)

    def _through_scratch(self, file: File, blocks: Iterator[bytes], depth: int) -> Unpacked:
        with tempfile.TemporaryDirectory(prefix="antecede-") as folder:
            path, cut = Path(folder, "member"), False
            with path.open("wb") as stream:
                try:
                    for block in blocks:
                        self._spend(len(block))
                        stream.write(block)
                except EOFError:
                    cut = True
            if cut and not container(path):
                _drop_last_line(path)
            if not cut or path.stat().st_size:
                yield from self.contents(replace(file, path=path, cut=cut), depth)
            if cut:
                raise EOFError

    def _paced(self, blocks: Iterator[bytes], consumed: Callable[[], int]) -> Iterator[bytes]:
        """Refuses as soon as what has come out is too much for what has gone in."""
        start, size = consumed(), 0
        for block in blocks:
            size += len(block)
            self._check(size <= FREE_BYTES + EXPANSION_LIMIT * (consumed() - start))
            yield block

    def _spend(self, size: int) -> None:
        self._left -= size
        self._check(self._left >= 0)

    def _check(self, within_limit: bool) -> None:
        if not within_limit:
            limit = f"the limit of {EXPANSION_LIMIT} times its size"
            raise InputError(f"{self._name} expands past {limit}: if you trust it, unpack it yourself")


class _Reader:
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.read = lambda _size: next(blocks, b"")


def _blocks(stream: Any, size: int = _BLOCK) -> Iterator[bytes]:
    try:
        # `read` would throw away what it had gathered when it meets a cut.
        yield from iter(partial(stream.read1 if size == _BLOCK else stream.read, size), b"")
    except tarfile.ReadError as error:
        raise EOFError from error
    except _DAMAGE as error:
        raise _BrokenError(first_line(error)) from error


def _zipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & 1:
        raise _BrokenError("it needs a password")
    try:
        with archive.open(member) as stream:
            yield from _blocks(stream)
    except _DAMAGE as error:
        raise _BrokenError(first_line(error)) from error


def _drop_last_line(path: Path) -> None:
    """Half a row would pass for a whole one. XML and JSON show their own ends, and may be a single line."""
    with path.open("r+b") as stream:
        delimits_itself = re.match(rb"(\xef\xbb\xbf)?\s*[<\[{]", stream.read(64))
        start = stream.seek(max(0, path.stat().st_size - _TAIL))
        whole = re.match(rb".*[\x00-\x7f]" if delimits_itself else rb".*\n\x00?", stream.read(), re.DOTALL)
        stream.truncate(start + (whole.end() if whole else 0))
