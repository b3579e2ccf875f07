"""Which element is a record of which format."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from antecede.documents import Document, Rejection
from antecede.errors import InputError
from antecede.readers.papers import pubmed
from antecede.readers.patents import ep_xml, exchange, uspto_pap, uspto_v4, uspto_v25, wipo
from antecede.readers.xml.elements import Element, texts

READERS: dict[str, Callable[[Element], Document | list[Rejection]]] = {
    "us-patent-grant": uspto_v4.document,
    "us-patent-application": uspto_v4.document,
    "PATDOC": uspto_v25.document,
    "patent-application-publication": uspto_pap.document,
    "exchange-document": exchange.document,
    "fulltext-document": exchange.full_text,
    "ep-patent-document": ep_xml.document,
    **dict.fromkeys(wipo.ROOTS, wipo.document),
    "PubmedArticle": pubmed.article,
    "PubmedBookArticle": pubmed.book,
    "DeleteCitation": pubmed.deletions,
    "DeleteDocument": pubmed.deletions,
}
KNOWN = "USPTO grants and applications, EPO DOCDB, OPS and full text, WIPO PCT, and PubMed"

SETS = ("exchange-documents", "fulltext-documents", "PubmedArticleSet", "PubmedBookArticleSet")
REPLY = "world-patent-data"
ERRORS = ("fault", "error", "eFetchResult")
# Sequence listings and long tables follow their patent in a bulk file.
COMPANIONS = ("sequence-cwu", "ST26SequenceListing", "us-megatable-doc")


class ServiceError(InputError):
    """What was saved is a service's refusal."""


def read_record(record: Element, source: str) -> Iterator[Document | Rejection]:
    """Raises `InputError` with the cause if the record cannot be taken."""
    if record.tag in ERRORS:
        said = ": ".join(texts(part for part in record if part.tag != "moreInfo") or texts([record]))
        raise ServiceError(f"it is an error from the service, not data: {said[:300]}")
    found = READERS[str(record.tag)](record)
    if isinstance(found, Document):
        yield found
    else:
        yield from (replace(rejection, source=source) for rejection in found)
