"""Semantic Scholar: replies of the API, and the papers, abstracts and citations data sets.

A row of each data set names its paper as `corpusid:`, which is how they meet in a corpus.
"""

from collections.abc import Iterator
from typing import Any

from antecede.documents import Citation, Document
from antecede.documents.references import literature
from antecede.errors import InputError
from antecede.readers.collecting import Found, Link
from antecede.readers.papers.bibliography import ids_or_made_up
from antecede.readers.papers.identifiers import paper_id, paper_ids
from antecede.readers.values import Json, at, each, first_record, listed, prose, records_in, text, texts, when, year_of

BAGS = ("data", "recommendedPapers")
_PAGING = {"total", "offset", "next", "token", "data"}
_OWN_KEYS = ("corpusid", "citingcorpusid", "corpusId", "externalIds", "citedPaper", "citingPaper")


def recognises(value: Any) -> bool:
    paper = first_record(value, *BAGS)
    if _is_empty_page(value):
        return True
    if "id" in paper:
        return False
    return any(key in paper for key in _OWN_KEYS) or paper_id("s2", str(paper.get("paperId"))) is not None


def found(value: Any, name: str) -> Iterator[Found]:
    return each([] if _is_empty_page(value) else records_in(value, *BAGS), _record, name)


def _is_empty_page(value: Any) -> bool:
    if not isinstance(value, dict) or not value or any(value.get(bag) for bag in BAGS):
        return False
    return (value.keys() <= _PAGING and value.keys() != {"total"}) or value.keys() == {"recommendedPapers"}


def _record(record: Json) -> Iterator[Found]:
    if "citingcorpusid" in record:
        citing, cited = (paper_id("corpusid", record.get(end)) for end in ("citingcorpusid", "citedcorpusid"))
        if citing and cited:
            yield Link(citing, Citation(cited))
        elif record["citingcorpusid"] and record.get("citedcorpusid"):
            raise InputError("a corpus id is not a number")
        return  # A null end is a reference that Semantic Scholar could not identify, and says nothing.
    paper = _lower(record.get("citedPaper") or record.get("citingPaper") or record)
    title, year = prose(paper.get("title")), year_of(paper.get("year"))
    authors = texts([one if isinstance(one, str) else at(one, "name") for one in listed(paper.get("authors"))])
    ids = _ids(paper) or ids_or_made_up((), title, authors, year)
    cited_papers = map(_named, listed(paper.get("references")))
    yield Document(
        ids[0],
        title=title,
        abstract=prose(paper.get("abstract")),
        kind="paper",
        publication_date=when(paper.get("publicationdate")),
        year=year,
        authors=authors,
        url=text(paper.get("url")),
        other_ids=ids[1:],
        citations=[Citation(one) for one in cited_papers if one],
    )
    for citer in listed(paper.get("citations")):
        if citer and (names := _ids(_lower(citer))):
            yield Link(names[0], Citation(ids[0]))


def _lower(record: Json) -> Json:
    """The API's keys are those of the data sets in camel case."""
    return {key.lower(): value for key, value in record.items()}


def _ids(paper: Json) -> list[str]:
    known = paper.get("externalids") or at(paper, "openaccessinfo", "externalids") or {}
    return paper_ids(
        doi=known.get("DOI"),
        corpusid=paper.get("corpusid") or known.get("CorpusId"),
        s2=paper.get("paperid") or ("semanticscholar.org/" in (url := text(paper.get("url")) or "") and url),
        pmid=known.get("PubMed"),
        pmcid=known.get("PubMedCentral"),
        arxiv=known.get("ArXiv"),
    )


def _named(reference: Json | None) -> str | None:
    paper = _lower(reference or {})
    if ids := _ids(paper):
        return ids[0]
    return literature(title) if (title := prose(paper.get("title"))) else None
