"""Keeping the record of how a table was made with its file, where no reader takes it for data."""

import json
import shutil
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from antecede.errors import InputError, first_line
from antecede.files import replacing

About = Mapping[str, Any]

PARQUET_KEY = "antecede"
SHEET = "About"
UNFINISHED = "UNFINISHED.parquet"
INSIDE = (".parquet", ".xlsx", ".dta")

_STATA_PLACES = struct.Struct("<14Q")
_STATA_NOTES_AT, _STATA_NAME_BYTES, _STATA_NOTE_BYTES = 8, 129, 67_000


def beside(path: Path) -> Path:
    """Text formats have no room for a record, so it gets a file of its own."""
    return path.with_name(f"{path.name}.about.json")


def write_json(about: About, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(about, indent=1) + "\n", "utf-8")


def lines(about: About) -> list[tuple[str, str]]:
    """Each name and its value as JSON, for the formats in which people read them."""
    return [(name, json.dumps(value, ensure_ascii=False)) for name, value in about.items()]


def copy_with_stata_notes(source: BinaryIO, target: BinaryIO, about: About) -> None:
    """pyreadstat writes no notes, so put them among the characteristics of its file (format 118 or 119)."""
    notes = [f"{name}: {value}" for name, value in lines(about)]
    added = b""
    for number, note in enumerate([str(len(notes)), *notes]):
        names = (name.ljust(_STATA_NAME_BYTES, b"\0") for name in (b"_dta", b"note%d" % number))
        body = b"".join(names) + note.encode(errors="replace")[:_STATA_NOTE_BYTES] + b"\0"
        added += b"<ch>" + struct.pack("<I", len(body)) + body + b"</ch>"
    head = source.read(1024)
    start = head.index(b"<map>") + len(b"<map>")
    places = _STATA_PLACES.unpack_from(head, start)
    source.seek(0)
    before = bytearray(source.read(places[_STATA_NOTES_AT] + len(b"<characteristics>")))
    moved = (place + len(added) * (index > _STATA_NOTES_AT) for index, place in enumerate(places))
    _STATA_PLACES.pack_into(before, start, *moved)
    target.write(before + added)
    shutil.copyfileobj(source, target)


def read(path: Path) -> About | None:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if (path / UNFINISHED).exists():
        raise InputError(f"the data set {path} is unfinished; the command that began it finishes it")
    try:
        return _read(path)
    except Exception as error:  # four libraries, each with errors of its own
        raise InputError(f"the record of {path} cannot be read: {first_line(error)}") from error


def _read(path: Path) -> About | None:
    suffix = path.suffix.lower()
    if path.is_dir():
        return next(map(_read, sorted(path.glob("part-*.parquet"))), None)
    if suffix not in INSIDE:
        return json.loads(beside(path).read_bytes()) if beside(path).exists() else None
    if suffix == ".parquet":
        import polars as pl

        return json.loads(pl.read_parquet_metadata(path).get(PARQUET_KEY, "null")) or None
    if suffix == ".xlsx":
        from python_calamine import CalamineWorkbook

        with CalamineWorkbook.from_path(path) as book:
            if SHEET not in book.sheet_names:
                return None
            rows: list[Any] = book.get_sheet_by_name(SHEET, load_merged_cells=False).to_python()
    else:
        import pyreadstat

        notes = pyreadstat.read_dta(path, metadataonly=True, output_format="dict")[1].notes
        rows = [note.split(": ", 1) for note in notes if ": " in note]
    return {name: json.loads("".join(value)) for name, *value in rows} or None
