"""Searching a file of any size through a buffer of fixed size."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

_BLOCK = 2**20
_OVERLAP = 256


class Window:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.size = stream.seek(0, os.SEEK_END)
        self._buffer = b""
        self._start = 0

    def read(self, at: int, length: int) -> bytes:
        offset = self._cover(at, length)
        return self._buffer[offset : offset + length]

    def match(self, pattern: re.Pattern[bytes], at: int, reach: int) -> re.Match[bytes] | None:
        offset = self._cover(at, reach)
        return pattern.match(self._buffer, offset, offset + reach)

    def find(self, needle: bytes, at: int) -> int:
        """Where it next is, or the file's size."""
        for offset in self._blocks(at):
            if (found := self._buffer.find(needle, offset)) >= 0:
                return self._start + found
        return self.size

    def search(self, pattern: re.Pattern[bytes], at: int) -> int:
        """As `find`, for a pattern whose matches are short."""
        for offset in self._blocks(at):
            if found := pattern.search(self._buffer, offset):
                return self._start + found.start()
        return self.size

    def _blocks(self, at: int) -> Iterator[int]:
        while True:
            yield self._cover(at, 2 * _OVERLAP)
            if (end := self._start + len(self._buffer)) >= self.size:
                return
            at = end - _OVERLAP

    def _cover(self, at: int, length: int) -> int:
        if at < self._start or min(at + length, self.size) > self._start + len(self._buffer):
            self._start = self._stream.seek(max(at - _OVERLAP, 0))
            self._buffer = self._stream.read(wanted := max(_BLOCK, 2 * length + _OVERLAP))
            if len(self._buffer) < wanted:
                self.size = self._start + len(self._buffer)
        return at - self._start
