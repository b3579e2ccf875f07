"""The text of a Word document, as it reads with all tracked changes accepted."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from antecede.errors import InputError, first_line
from antecede.readers.drafts.word_lists import Element, Lists, Styles, setting

PART_LIMIT = 64_000_000
MOST_TAGS = 3_000_000

# A Fallback repeats a text box for older programs.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# The Symbol font has Greek letters in the places of Latin ones.
_SYMBOLS = dict(zip("abgdezhqiklmnxprstfcywDWS£³´", "αβγδεζηθικλμνξπρστφχψωΔΩΣ≤≥×", strict=True))  # noqa: RUF001


def word_text(path: Path, name: str) -> tuple[str, set[str]]:
    """A paragraph or table row a line, then the notes; and those lines that are styled as headings."""
    try:
        with zipfile.ZipFile(path) as archive:
            main = _main_part(archive, name)
            body, styles, numbering, *notes = (
                _part(archive, posixpath.join(posixpath.dirname(main), part), name)
                for part in (posixpath.basename(main), "styles.xml", "numbering.xml", "footnotes.xml", "endnotes.xml")
            )
        walk = _Walk(Styles(styles), Lists(numbering))
        lines = list(walk.lines(body))
        noted = [line for part in notes for line in walk.lines(part) if line]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, etree.XMLSyntaxError) as error:
        raise InputError(f"{name} is a Word or ZIP file that is damaged or cut short ({first_line(error)})") from error
    return "\n".join([*lines, *(["", "Notes", *noted] if noted else [])]), walk.headings


def _main_part(archive: zipfile.ZipFile, name: str) -> str:
    links = _part(archive, "_rels/.rels", name).iterfind("{*}Relationship")
    targets = (link.get("Target", "") for link in links if link.get("Type", "").endswith("/officeDocument"))
    main = next(targets, "word/document.xml").lstrip("/")
    if not main.startswith("word/") or main not in archive.namelist():
        kind = "an Excel workbook" if main.startswith("xl/") else "a ZIP archive"
        raise InputError(f"{name} is {kind}, not a draft: give plain text, Markdown, Word (.docx) or PDF")
    return main


def _part(archive: zipfile.ZipFile, member: str, name: str) -> Element:
    if member not in archive.namelist():
        return etree.Element("absent")
    with archive.open(member) as stream:
        content = stream.read(PART_LIMIT + 1)
    if len(content) > PART_LIMIT or content.count(b"<") > MOST_TAGS:
        raise InputError(f"{name} expands past the limit of {PART_LIMIT // 10**6} MB or {MOST_TAGS:,} XML tags")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    return etree.fromstring(content, parser)


def _children(parent: Element) -> Iterator[tuple[str, Element]]:
    for child in parent.iterchildren(etree.Element):
        if (tag := str(child.tag).rpartition("}")[2]) not in _UNSEEN:
            yield tag, child


def _is_struck(paragraph: Element) -> bool:
    return any(paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{mark}") is not None for mark in ("del", "moveFrom"))


class _Walk:
    def __init__(self, styles: Styles, lists: Lists) -> None:
        self._styles, self._lists = styles, lists
        self.headings: set[str] = set()

    def lines(self, parent: Element) -> Iterator[str]:
        # When a paragraph's mark is deleted, what is left of it joins the next one.
        carried: list[str] = []
        for tag, child in _children(parent):
            if tag == "p":
                carried += self._pieces(child)
                if not _is_struck(child):
                    yield self._paragraph(child, "".join(carried).strip())
                    carried = []
            elif tag != "tr":
                yield from self.lines(child)
            elif child.find("{*}trPr/{*}del") is None:
                cells = (" ".join(filter(None, self.lines(cell))) for _, cell in _children(child))
                yield "\t".join(filter(None, cells))
        if carried:
            yield "".join(carried).strip()

    def _paragraph(self, paragraph: Element, text: str) -> str:
        style = setting(paragraph, "pPr/pStyle")
        own = (setting(paragraph, "pPr/numPr/numId"), setting(paragraph, "pPr/numPr/ilvl"))
        inherited = self._styles.numbering(style)
        label = self._lists.next_label(own[0] or inherited[0], own[1] or inherited[1], style)
        line = f"{label} {text}".strip() if text else ""
        if self._styles.is_heading(style):
            self.headings.add(" ".join(line.split()))
        return line

    def _pieces(self, parent: Element) -> Iterator[str]:
        for tag, child in _children(parent):
            if tag == "t":
                yield child.text or ""
            elif tag == "sym":
                character = chr(int(setting(child, "", "char") or "20", 16) & 0xFF)
                yield _SYMBOLS.get(character, character) if setting(child, "", "font") == "Symbol" else " "
            elif tag == "txbxContent":
                yield "\n" + "\n".join(self.lines(child)) + "\n"
            elif tag in _CHARACTERS:
                yield _CHARACTERS[tag]
            else:
                yield from self._pieces(child)
