"""Text files: bytes to lines, in flat memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import charset_normalizer

from antecede.errors import InputError
from antecede.readers.tables import table

# Left to choose among all code pages, the detector takes Western names for Baltic or Central European ones.
# Its own ranking also puts Windows-1252 above valid UTF-8, so among the plausible ones this order decides.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]
_SAMPLE_BYTES = 2**18

# How comments and Markdown fences start. They are no records, so none is lost by skipping them.
REMARKS = ("# ", "##", "//", "```")


@dataclass(frozen=True)
class TextFile:
    path: Path
    name: str
    encoding: str

    @classmethod
    def at(cls, path: Path, name: str) -> TextFile:
        found = charset_normalizer.from_bytes(_sample(path), cp_isolation=_ENCODINGS, preemptive_behaviour=False)
        plausible = [encoding for match in found for encoding in match.could_be_from_charset]
        if not plausible:
            raise InputError(f"{name} is not Parquet, nor text in UTF-8, UTF-16 or Windows-1252")
        return cls(path, name, min(plausible, key=_ENCODINGS.index))

    def open(self) -> TextIO:
        return self.path.open(encoding=self.encoding)

    def start(self, characters: int) -> str:
        with self.open() as stream:
            return stream.read(characters).lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            number = 0
            while line := stream.readline(table.RECORD_LIMIT + 1):
                number += 1
                if len(line) > table.RECORD_LIMIT:
                    raise table.too_large(self.name, f"line {number}")
                # Files that were joined end to end have byte-order marks in the middle.
                yield line.lstrip("\ufeff")


def _sample(path: Path) -> bytes:
    """The first block that is not plain ASCII, which may lie deep in the file, in whole characters."""
    with path.open("rb") as stream:
        first = block = stream.read(_SAMPLE_BYTES)
        while block and block.isascii():
            block = stream.read(_SAMPLE_BYTES)
        sample = bytearray(block or first)
        while not sample[-2:].isascii() and len(sample) < table.RECORD_LIMIT and (more := stream.read(4)):
            sample += more
    return bytes(sample)
