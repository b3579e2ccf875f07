"""Where each record of a file starts and ends. A bulk file is not well-formed, so this goes by tags alone."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from antecede.errors import InputError
from antecede.readers.patents.exchange import NO_RECORDS
from antecede.readers.tables import table
from antecede.readers.xml import entities
from antecede.readers.xml.formats import COMPANIONS, ERRORS, KNOWN, READERS, REPLY, SETS
from antecede.readers.xml.parsing import DEPTH_LIMIT
from antecede.readers.xml.window import Window

CUT_SHORT = "the file is cut short"

_DAMAGED = "it is no record, or its start is damaged"
_TAG_REACH = 2**16
_DOCTYPE_REACH = 2**23
_TOKEN = re.compile(
    rb"(?P<blank>(?:[\s\x00\x1a]|\xef\xbb\xbf)++)|(?P<comment><!--)|(?P<doctype><!DOCTYPE)|(?P<instruction><\?[^<>]*+>)"
    rb"|(?P<tag><(?P<closing>/?)(?:[\w.-]++:)?(?P<name>[\w.-]++)[^<>]*+>)|(?P<text>[^<]++)"
)
_DOCTYPE = re.compile(
    rb"""<!DOCTYPE[^\[<>]*+(?:\[(?:[^<\]]++|<!--.{0,9999}?-->|<[!?]\w(?:"[^"]*+"|'[^']*+'|[^<>"']++)*+>)*+\]\s*+)?>""",
    re.S,
)
_ENCODING = re.compile(rb"""encoding\s*=\s*["']([\w.-]+)""")
_NAMES = rb"(?:[\w.-]{1,40}+:)?(?:%s)[\s/>]"
_RECORD_START = re.compile(b"<" + _NAMES % "|".join(READERS).encode())
_SAFE_GROUND = re.compile(
    rb"<(?:\?xml\s|!DOCTYPE|%s|/%s)" % (_RECORD_START.pattern[1:], _NAMES % "|".join((*SETS, REPLY)).encode())
)
_TAG_OPENING = re.compile(rb"<(/?)(?:[\w.-]+:)?\Z")


class Span(NamedTuple):
    """A record's place in its file. With a `fault`, it is known to be broken and is not parsed."""

    number: int
    start: int
    end: int
    encoding: str
    entities: entities.Declared
    fault: str | None


class Splitter:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._file = Window(stream)
        self._name = name
        self._open: list[str] = []  # the elements around the records
        self._count = 0
        self._encoding = "utf-8"
        self._entities: entities.Declared = {}
        self._root: str | None = None
        self._awaits_root = self._may_be_empty = False
        self._comments_end = True  # once one does not, the file need not be searched again

    def spans(self) -> Iterator[Span]:
        at, last = 0, None
        while at < self._file.size:
            at, last = self._step(at)
            if last:
                yield last
        if (self._open or self._awaits_root) and not (last and (last.fault or "").startswith(CUT_SHORT)):
            yield self._span(at, at, f"{CUT_SHORT}: it ends {self._unfinished()}")
        elif not self._count and not self._may_be_empty:
            raise InputError(f"{self._name}: {NO_RECORDS}") if self._root == REPLY else self._unknown()

    def _step(self, at: int) -> tuple[int, Span | None]:
        """Pass one thing that stands between records, or one record."""
        if not (token := self._file.match(_TOKEN, at, _TAG_REACH)):
            return self._stray(at)
        after = at + len(token[0])
        if token["tag"]:
            name = token["name"].decode()
            return self._close(name, at, after) if token["closing"] else self._begin(name, token[0], at, after)
        if token["comment"]:
            end = self._file.find(b"-->", after) if self._comments_end else self._file.size
            self._comments_end = end < self._file.size
            return (end + 3, None) if self._comments_end else self._stray(at)
        if token["doctype"]:
            doctype = self._file.match(_DOCTYPE, at, _TAG_REACH) or self._file.match(_DOCTYPE, at, _DOCTYPE_REACH)
            if not doctype:
                return self._stray(at)
            self._entities, self._awaits_root = entities.declared(doctype[0]), True
            return at + len(doctype[0]), None
        if token[0].startswith(b"<?xml") and token[0][5:6].isspace():
            return after, self._new_document(token[0], at)
        return self._stray(at) if token["text"] and not self._anything_goes() else (after, None)

    def _new_document(self, declaration: bytes, at: int) -> Span | None:
        said = _ENCODING.search(declaration)
        encoding = said[1].decode().lower() if said else "utf-8"
        self._encoding = "utf-8" if encoding.startswith("utf") or "ascii" in encoding else encoding
        self._entities, self._awaits_root = {}, True
        if not self._open or self._open[-1] not in SETS:
            return None
        cut = self._span(at, at, f"a part of {CUT_SHORT}: the next starts {self._unfinished()}")
        self._open.clear()
        return cut

    def _begin(self, name: str, tag: bytes, at: int, after: int) -> tuple[int, Span | None]:
        first, self._root, self._awaits_root = self._root is None, self._root or name, False
        empty = tag.endswith(b"/>")
        if name in READERS or name in COMPANIONS or (name in ERRORS and not self._open):
            if (end := after if empty else self._end_of(name, after)) is None:
                return self._stray(at, f"<{name}> is never closed", begun=True)
            if name in COMPANIONS:
                return end, None
            too_large = f"it is larger than the limit of {table.RECORD_LIMIT // 10**6} MB"
            return end, self._span(at, end, too_large if end - at > table.RECORD_LIMIT else None)
        if first and name not in (*SETS, REPLY):
            if not _RECORD_START.search(self._file.read(at, 2**20)):
                raise self._unknown()
            # Otherwise it is a broken first record, or an element that a user has put around all of them.
            if b"</%s>" % name.encode() not in self._file.read(max(self._file.size - 1024, 0), 1024):
                return self._stray(at)
        elif name not in (*SETS, REPLY) and not self._anything_goes():
            return self._stray(at, f"<{name}> is no record of a known format")
        self._may_be_empty |= name in SETS or b'total-result-count="0"' in tag
        if not empty:
            self._open.append(name)
        if len(self._open) > DEPTH_LIMIT:
            raise InputError(f"{self._name} is nested deeper than the limit of {DEPTH_LIMIT} levels")
        return after, None

    def _close(self, name: str, at: int, after: int) -> tuple[int, Span | None]:
        if name in READERS:
            return after, self._span(at, after, f"the start of this <{name}> is missing")
        if name in self._open:
            while self._open.pop() != name:
                pass
        elif not self._anything_goes():
            return self._stray(at)
        return after, None

    def _end_of(self, name: str, at: int) -> int | None:
        """Just after the closing tag, unless the file ends or another such element starts first."""
        needle = name.encode()
        while (at := self._file.find(needle, at)) < self._file.size:
            opening = _TAG_OPENING.search(self._file.read(max(at - 48, 0), min(at, 48)))
            at += len(needle)
            rest = self._file.read(at, 64)
            if opening and opening[1] and rest.lstrip().startswith(b">"):
                return at + rest.index(b">") + 1
            if opening and not opening[1] and (rest[:1] in b"/>" or rest[:1].isspace()):
                break
        return None

    def _stray(self, at: int, fault: str = _DAMAGED, begun: bool = False) -> tuple[int, Span]:
        """Give up on all that comes before the next record."""
        end = self._file.search(_SAFE_GROUND, at + 1)
        if end == self._file.size:
            rest = self._file.read(at, _TAG_REACH)
            if begun or (rest.startswith(b"<") and (b">" not in rest or rest.startswith(b"<!"))):
                fault = f"{CUT_SHORT}: it ends inside this record"
        return end, self._span(at, end, fault)

    def _span(self, start: int, end: int, fault: str | None) -> Span:
        self._count += 1
        return Span(self._count, start, end, self._encoding, self._entities, fault)

    def _anything_goes(self) -> bool:
        """A set holds nothing but records. Other elements around records hold all sorts."""
        return bool(self._open) and self._open[-1] not in SETS

    def _unfinished(self) -> str:
        return f"before </{self._open[-1]}>" if self._open else "before its record"

    def _unknown(self) -> InputError:
        what = f"XML with the root <{self._root}>" if self._root else "XML without any element"
        return InputError(f"{self._name} is {what}, which is no known format. Known are {KNOWN}")
