"""One document under the ids of several databases. All records are invented."""

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from antecede import Citation, Corpus, Document
from antecede.errors import UnknownIdError

pytestmark = pytest.mark.both_stores

BY_DOI = Document("doi:10.1000/ABC", title="Tides", citations=[Citation("pmid:7")])
BY_PUBMED = Document("PMID: 5", abstract="The moon pulls.", citations=[Citation("openalex:W7")])
BY_OPENALEX = Document("openalex:W5", year=2001, other_ids=["https://doi.org/10.1000/abc", "pmid:5"])
CITED = Document("doi:10.1000/moon", title="The moon", other_ids=["pmid:7", "openalex:W7"])
CITING = Document("later", title="Waves", citations=[Citation("https://openalex.org/W5")])


def add(corpus, *documents):
    return corpus.add(*documents, defer_vectors=True)


def links(corpus):
    with corpus.store.read() as snapshot:
        return set(pl.concat(snapshot.scan_citations(["source", "target"])).iter_rows())


@settings(max_examples=6, suppress_health_check=list(HealthCheck))
@given(st.permutations([BY_DOI, BY_PUBMED, BY_OPENALEX, CITED, CITING]), st.integers(1, 5))
def test_a_paper_is_one_document_in_any_order(tmp_path_factory, records, at_once):
    corpus = Corpus.open(tmp_path_factory.mktemp("papers"), create=True)
    for start in range(0, len(records), at_once):
        add(corpus, *records[start : start + at_once])
    [paper] = corpus.show("10.1000/abc", "pmid:5", "openalex:W5").unique("id").to_dicts()
    assert (paper["title"], paper["abstract"], paper["year"]) == ("Tides", "The moon pulls.", 2001)
    assert [citation["cited"] for citation in paper["citations"]] == [CITED.id]
    assert len(paper["other_ids"]) == 2
    assert links(corpus) == {(paper["id"], CITED.id), ("later", paper["id"])}
    assert corpus.info()["documents"] == 3
    again = add(corpus, *records)
    assert (again.added, again.updated, again.citations) == (0, 0, 0)
    assert corpus.check() == []


def test_records_that_one_database_tells_apart_stay_apart(corpus):
    doi = ["doi:10.1000/shared"]
    add(corpus, Document("pmid:1", "Letter", other_ids=doi), Document("pmid:2", "Reply", other_ids=doi))
    add(corpus, Document("EP1000000A1", "A patent on it", other_ids=doi))
    assert corpus.show("pmid:1", "pmid:2", "EP1000000")["title"].to_list() == ["Letter", "Reply", "A patent on it"]
    with pytest.raises(UnknownIdError, match="give one of EP1000000A1, pmid:1, pmid:2"):
        corpus.remove(*doi)


def test_a_removed_paper_is_not_found_by_its_other_ids(corpus):
    add(corpus, CITED, BY_DOI)
    assert corpus.remove("pmid:7") == [CITED.id]
    with pytest.raises(UnknownIdError):
        corpus.show("openalex:W7")
    assert links(corpus) == {(BY_DOI.id, None)}


def test_the_publications_of_an_application_are_one_family(corpus, tmp_path):
    number = "application:US15123456"
    both = ("US20180000001A1", "US10000001B2")
    add(corpus, Document(both[1], "Valve", publication_date="2019-01-01", other_ids=[number]))
    add(corpus, Document(both[0], "Valve", publication_date="2018-01-04", other_ids=[number]))
    corpus.add(citations=pl.DataFrame({"citing": [number], "cited": ["US5000000"]}), defer_vectors=True)
    assert links(corpus) == {(both[0], None)}
    assert len(corpus.search("valve")) == 1
    corpus.export(tmp_path / "before.parquet")

    add(corpus, Document(both[0], family_id="77"))
    assert corpus.show(*both)["family_id"].to_list() == ["77", "77"]
    add(corpus, tmp_path / "before.parquet")
    assert corpus.show(*both)["family_id"].to_list() == ["77", "77"]
    assert corpus.check() == []


def test_an_unpublished_application_is_family_of_its_later_publication(corpus):
    add(corpus, Document("application:US15123456", "Valve", filing_date="2016-09-01"))
    add(corpus, Document("US20180000001A1", "Valve", other_ids=["application:US15123456"]))
    assert len(corpus.search("valve")) == 1


def test_a_second_source_changes_neither_a_docdb_family_nor_the_accents(corpus):
    add(corpus, Document("EP1000000A1", "D\u00fcse", family_id="19768124", inventors=["M\u00fcller"]))
    again = add(corpus, Document("EP1000000A1", "Du\u0308se", family_id="lens:1", inventors=["Mu\u0308ller"]))
    assert again.unchanged == 1
