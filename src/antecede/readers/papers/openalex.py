"""OpenAlex works: pages of the API, single works and the snapshot."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from antecede.documents import Citation, Document
from antecede.errors import InputError
from antecede.readers.collecting import Found
from antecede.readers.languages import language_code
from antecede.readers.papers.identifiers import paper_id, paper_ids
from antecede.readers.tables.table import quoted
from antecede.readers.values import Json, at, each, first_record, listed, prose, records_in, text, texts, when, year_of

_SITE = "https://openalex.org/"
_OWN_KEYS = ("abstract_inverted_index", "authorships")
_USUAL_KEYS = ("display_name", "ids", "referenced_works", "primary_location")


def recognises(value: Any) -> bool:
    if isinstance(value, dict) and "results" in value and isinstance(meta := value.get("meta"), dict):
        return "db_response_time_ms" in meta or "next_cursor" in meta or recognises(listed(value["results"]))
    work = first_record(value, "results")
    if "id" in work and not paper_id("openalex", str(work["id"])) and not str(work["id"]).startswith(_SITE):
        return False
    if str(work.get("id")).startswith(_SITE) and any(key in work for key in _USUAL_KEYS):
        return True
    return any(key in work for key in _OWN_KEYS)


def found(value: Any, name: str) -> Iterator[Found]:
    return each(records_in(value, "results"), _work, name)


def _work(work: Json) -> Iterator[Document]:
    known = work.get("ids") or {}
    own = text(work.get("id") or known.get("openalex"))
    if own and not paper_id("openalex", own):
        raise InputError(f"{quoted(own)} is not an OpenAlex work")
    place = work.get("primary_location") or {}
    url = text(place.get("landing_page_url"))
    ids = paper_ids(
        openalex=own,
        doi=work.get("doi") or known.get("doi"),
        pmid=known.get("pmid"),
        pmcid=known.get("pmcid"),
        arxiv=url if url and "arxiv.org/abs/" in url else None,
    )
    if not ids:
        raise InputError("no id: ask OpenAlex for the field `id`")
    authorships = listed(work.get("authorships"))
    cited = (paper_id("openalex", link) for link in listed(work.get("referenced_works")))
    yield Document(
        ids[0],
        title=prose(work.get("title") or work.get("display_name")),
        abstract=prose(_abstract(work.get("abstract_inverted_index")) or work.get("abstract")),
        kind="paper",
        publication_date=when(work.get("publication_date")),
        year=year_of(work.get("publication_year")),
        organisations=texts(at(authorships, "institutions", "display_name")),
        authors=texts([at(one, "author", "display_name") or at(one, "raw_author_name") for one in authorships]),
        language=language_code(text(work.get("language"))),
        url=url,
        other_ids=ids[1:],
        citations=[Citation(one) for one in cited if one],
    )


def _abstract(index: Json | None) -> str | None:
    if not index:
        return None
    if isinstance(index.get("InvertedIndex"), dict):  # how some snapshots wrap it
        index = index["InvertedIndex"]
    # Sorting, because a list with a slot for each position would be as long as the largest number.
    placed = [(int(place), word) for word, places in index.items() for place in listed(places)]
    placed.sort(key=itemgetter(0))
    return " ".join([word for _, word in placed])
