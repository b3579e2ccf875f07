"""Named entities, replaced before parsing, so that the parser never sees a DTD."""

import re
from collections.abc import Mapping
from html.entities import html5

from antecede.errors import InputError

ENTITY_LIMIT = 4096
GROWTH_LIMIT = 5

# What a file declares for a name: its text, or why it cannot be used.
Declared = Mapping[bytes, bytes | str]

_DECLARATION = re.compile(rb"""<!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)'|(?:SYSTEM|PUBLIC)[^<>]*>(?<!TIF>))""")
_REFERENCE = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z_][\w.:-]*+);")
_CHARACTER_DATA = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.S)
_GREEK = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh".split()  # noqa: SIM905
# HTML has the ISO sets that patent offices use, except for this way to write Greek: `&agr;`, `&Dgr;`.
_CHARACTERS = {name[:-1]: value for name, value in html5.items() if name.endswith(";")} | {
    case(name) + "gr": case(chr(code)) for code, name in enumerate(_GREEK, 0x3B1) for case in (str.lower, str.upper)
}
_UNKNOWN = "\N{REPLACEMENT CHARACTER}"


def declared(doctype: bytes) -> Declared:
    found: dict[bytes, bytes | str] = {}
    for match in _DECLARATION.finditer(doctype):
        value = match[3] if match[2] is None else match[2]
        found.setdefault(match[1], "is kept outside the file, and is never loaded" if value is None else value)
    return found


def replaced(record: bytes, own: Declared) -> bytes:
    room = GROWTH_LIMIT * len(record) + 2 * ENTITY_LIMIT
    known: dict[bytes, bytes] = {}

    def spent(text: bytes) -> bytes:
        nonlocal room
        if (room := room - len(text)) < 0:
            raise InputError(f"its entities expand past the limit of {GROWTH_LIMIT} times its size")
        return text

    def value(name: bytes, depth: int) -> bytes:
        if name in known:
            return known[name]
        if (given := own.get(name)) is None:
            given = _character(name.decode())
        elif isinstance(given, str):
            raise InputError(f"the entity &{name.decode()}; {given}")
        elif depth < 16 and len(given) <= ENTITY_LIMIT:
            given = _REFERENCE.sub(lambda inner: value(inner[1], depth + 1), spent(given))
        if depth >= 16 or len(given) > ENTITY_LIMIT:
            raise InputError(f"the entity &{name.decode()}; expands past the limit of {ENTITY_LIMIT} bytes")
        known[name] = given
        return given

    parts = _CHARACTER_DATA.split(record) if b"<![CDATA[" in record else [record]
    parts[::2] = [_REFERENCE.sub(lambda match: spent(value(match[1], 0)), part) for part in parts[::2]]
    return b"".join(parts)


def _character(name: str) -> bytes:
    """DOCDB writes capital letters all in capitals, as `&SACUTE;`. The USPTO has symbols of its own."""
    spellings = (name, name.capitalize(), name.lower())
    value = next((_CHARACTERS[spelling] for spelling in spellings if spelling in _CHARACTERS), _UNKNOWN)
    return b"".join(b"&#%d;" % ord(character) for character in value)
