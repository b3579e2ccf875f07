"""One record's bytes to a tree without namespaces. It is parsed apart from its DOCTYPE, so nothing can be loaded."""

import re
import threading

from lxml import etree

from antecede.errors import InputError, first_line
from antecede.readers.xml import entities
from antecede.readers.xml.elements import Element

DEPTH_LIMIT = 256  # libxml2's own
MARKUP_LIMIT = 5_000_000

_PREFIX = re.compile(rb"<([\w.-]++):")
_ATTRIBUTE_PREFIX = re.compile(rb"\s([A-Za-z][\w.-]*+):[\w.-]++\s*=")
_MULTIBYTE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_SGML = re.compile(rb"""<PATDOC[^<>]*DTD=["']?2\.4""")
_SGML_TAG = re.compile(rb"<([A-Za-z][\w.-]*+)[^<>]*+(?<!/)>")
_BARE_SIGN = re.compile(rb"&(?!#?[\w.]++;)|<(?![A-Za-z/!?])")
_local = threading.local()


def parse(record: bytes, encoding: str = "utf-8", own: entities.Declared | None = None) -> Element:
    if len(record) > MARKUP_LIMIT and record.count(b"<") + record.count(b'="') + record.count(b"='") > MARKUP_LIMIT:
        raise InputError(f"it has more than the limit of {MARKUP_LIMIT:,} tags and attributes")
    if prefix := _PREFIX.match(record):
        record = record.replace(prefix[0], b"<").replace(b"</" + prefix[1] + b":", b"</")
    try:
        root = etree.fromstring(record, _parser())
    except etree.XMLSyntaxError:
        root = _parse_completed(record, encoding, own or {})
    if str(root.tag).startswith("{"):
        _drop_namespaces(root)
    return root


def escaped(markup: bytes) -> bytes:
    """For what is nearly XML, but may have a bare `&` or `<` in its text."""
    return _BARE_SIGN.sub(lambda sign: b"&#%d;" % sign[0][0], markup)


def _parser() -> etree.XMLParser:
    if not hasattr(_local, "parser"):
        _local.parser = etree.XMLParser(
            encoding="utf-8",
            resolve_entities=False,
            load_dtd=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )
    parser: etree.XMLParser = _local.parser
    return parser


def _parse_completed(record: bytes, encoding: str, own: entities.Declared) -> Element:
    """Supply what a record has from its file or its DTD: encoding, entities, empty tags and prefixes."""
    if _SGML.match(record):
        record = _from_sgml(record)
    record = _as_utf8(entities.replaced(record, own), encoding)
    try:
        try:
            return etree.fromstring(record, _parser())
        except etree.XMLSyntaxError as error:
            if error.code != etree.ErrorTypes.NS_ERR_UNDEFINED_NAMESPACE:
                raise
        prefixes = {*_PREFIX.findall(record), *_ATTRIBUTE_PREFIX.findall(record)} - {b"xml", b"xmlns"}
        declarations = b"".join(b' xmlns:%s="urn:%s"' % (prefix, prefix) for prefix in sorted(prefixes)[:100])
        root = etree.fromstring(b"<record%s>%s</record>" % (declarations, record), _parser())[0]
    except etree.XMLSyntaxError as error:
        raise InputError(_cause(error)) from error
    _drop_namespaces(root)
    return root


def _as_utf8(record: bytes, encoding: str) -> bytes:
    """An editor that saves a file in another encoding leaves its declaration as it was."""
    try:
        record.decode()
    except UnicodeDecodeError as error:
        if encoding == "utf-8" and _MULTIBYTE.search(record):
            raise InputError(f"byte {error.start:,} of the record is not UTF-8, though the rest is") from error
        try:
            return record.decode("cp1252" if encoding == "utf-8" else encoding).encode()
        except (UnicodeError, LookupError) as other:
            raise InputError(f"it is not in the encoding that the file declares, {encoding}") from other
    return record


def _from_sgml(record: bytes) -> bytes:
    """The grants of 2001 leave their empty elements open. No attribute of theirs is needed."""
    closed = set(re.findall(rb"</([\w.-]++)", record))
    return _SGML_TAG.sub(lambda tag: b"<%s%s>" % (tag[1], b"" if tag[1] in closed else b"/"), escaped(record))


def _drop_namespaces(root: Element) -> None:
    for element in root.iter("*"):
        element.tag = str(element.tag).rpartition("}")[2]


def _cause(error: etree.XMLSyntaxError) -> str:
    said = first_line(Exception(error.msg))
    if "depth" in said:
        return f"it is nested deeper than the limit of {DEPTH_LIMIT} levels"
    if "XML_PARSE_HUGE" in said or "too long" in said:
        return "a piece of its text is larger than the limit of 10 MB"
    return f"it is not well-formed XML (lines count from the record's start): {said}"
