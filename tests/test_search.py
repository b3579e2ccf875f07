from datetime import date

import numpy as np
import polars as pl
import pytest
from conftest import DEMO
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import antecede
from antecede import Citation, Corpus, Document
from antecede.errors import CorpusError, InputError
from antecede.search.ranker import keep_uncited_in_sight

pytestmark = pytest.mark.both_stores

RECORDS = pl.read_ndjson(DEMO / "documents.jsonl").drop_nulls("abstract")
PUMP = ("Gear pump", "A gear pump for oil.")


def built(place, documents, **options):
    corpus = Corpus.open(place(), create=True)
    corpus.add(documents, **options)
    return corpus


def timings(hits):
    return dict(hits.select("id", "timing").rows())


@pytest.fixture(scope="module")
def dated(place):
    def patent(name, **fields):
        return Document(name, *PUMP, kind="patent", **fields)

    def paper(name, **fields):
        return Document(name, *PUMP, kind="paper", **fields)

    own = {"priority_date": "2010-06-15", "filing_date": "2011-06-01", "family_id": "own"}
    documents = [
        patent("query", publication_date="2011-12-22", **own),
        patent("sibling", publication_date="2010-01-01", family_id="own"),
        patent("day-before", publication_date="2010-06-14"),
        paper("same-day", publication_date="2010-06-15"),
        paper("on-filing-day", publication_date="2011-06-01"),
        patent("secret", priority_date="2010-06-14", publication_date="2011-12-15"),
        patent("same-priority", priority_date="2010-06-15", publication_date="2011-12-15"),
        patent("filed-long-ago", filing_date="2001-01-01"),
        patent("filed-lately", filing_date="2009-06-01"),
        patent("filed-later", filing_date="2010-07-01"),
        paper("earlier-month", publication_date="2010-05"),
        paper("same-month", publication_date="2010-06"),
        paper("same-year", year=2010),
        paper("later-year", year=2011),
        paper("undated"),
    ]
    return built(place, documents)


PRIOR_ART = {
    **dict.fromkeys(["day-before", "earlier-month"], "prior"),
    **dict.fromkeys(["filed-long-ago", "filed-lately", "same-month", "same-year", "undated"], "unverified"),
}


@pytest.mark.parametrize("ranking", ["learned", "vector", "keyword"])
def test_the_cutoff_of_a_stored_document(dated, ranking):
    report = dated.report(like="query", top=50, ranking=ranking)
    assert report.cutoff == "2010-06-15, the priority date of query"
    assert timings(report.hits) == PRIOR_ART | {"same-day": "P", "secret": "E"}
    assert set(report.hits["timing"].tail(2)) == {"E", "P"}
    assert set(report.hits["cutoff"]) == {date(2010, 6, 15)}
    first, second = report.hits.head(2).to_dicts()
    assert f"same abstract as {first['id']}" in second["reasons"]
    possibly = report.hits.filter(pl.col("reasons").list.last().str.ends_with("possibly E"))
    assert possibly["id"].to_list() == ["filed-lately"]


@pytest.mark.parametrize("text", ["gear pump", None])
def test_a_typed_cutoff_with_or_without_text(dated, text):
    hits = dated.search(text, before="2010-06-15", top=50)
    assert timings(hits) == PRIOR_ART | {"sibling": "prior", "secret": "E"}


def test_a_cutoff_known_only_to_the_year_is_not_taken_for_january(dated):
    report = dated.report(like="same-year", top=50)
    assert report.cutoff == "2010, the year of same-year"
    assert timings(report.hits)["day-before"] == "unverified"


def test_any_date_lifts_the_cutoff_but_not_the_family(dated):
    hits = dated.search(like="query", any_date=True, top=50)
    assert len(hits) == 13
    assert hits["timing"].null_count() == 13


def test_after_drops_only_what_is_known_to_be_earlier(dated):
    hits = dated.search(after="2011-06-01", top=50)
    known = {"query", "on-filing-day", "secret", "same-priority", "later-year"}
    assert set(hits["id"]) == known | {"filed-long-ago", "filed-lately", "filed-later", "undated"}


@pytest.fixture(scope="module")
def crowded(place):
    """One family and many late patents fill every list of candidates several times over."""
    documents = [
        *(Document(f"US{n + 1000}A", *PUMP, family_id="big", publication_date="2000-01-01") for n in range(700)),
        *(
            Document(f"GB{n + 1000}A", *PUMP, priority_date="2004-01-01", publication_date="2006-01-01")
            for n in range(600)
        ),
        *(Document(f"FR{n + 1000}A", f"Pump for job {n}", publication_date="2001-01-01") for n in range(12)),
        Document(
            "WO2006000001A1",
            *PUMP,
            family_id="split",
            priority_date="1999-01-01",
            publication_date="2006-01-01",
        ),
        Document("DE100A1", "Verdränger", "A displacer.", family_id="split", publication_date="2000-07-01"),
        Document(
            "EP1000000A1",
            "Greenhouse lamp",
            "A light-emitting lamp; it's 100% dimmable, written in C++.",
            "1. A lamp with a zirconia reflector.",
            classifications=["F21V 7/225"],
            organisations=["Müller & Söhne GmbH", "General Storage"],
            inventors=["EXAMPLE, Inventor"],
        ),
        Document("EP1000001A1", classifications=["F21V70/02"]),
    ]
    return built(place, documents)


def test_top_counts_families_of_prior_art_however_many_others_match(crowded):
    hits = crowded.search("gear pump for oil", before="2005", top=10)
    prior = hits.filter(pl.col("timing") != "E")
    assert prior["rank"].to_list() == list(range(1, 11))
    assert prior["family_id"].drop_nulls().value_counts()["count"].max() == 1
    assert len(prior.filter(family_id="big")["family_members"][0]) == 699
    assert len(hits) == 20
    assert set(crowded.search("gear pump", office="US", every_member=True)["family_id"]) == {"big"}


def test_a_family_is_shown_by_its_member_that_is_prior_art(crowded):
    hits = crowded.search("gear", before="2005", office=["WO", "DE"], ranking="keyword")
    assert hits.select("id", "timing", "family_members").rows() == [("DE100A1", "prior", ["WO2006000001A1"])]


@pytest.mark.parametrize("text", ["gear pump", None])
@pytest.mark.parametrize(
    "filters",
    [
        {"classification": "F21V7"},
        {"classification": ["A01B", "f21v 7/22"]},
        {"classification": "F21V7/00", "kind": "Patent", "office": "ep"},
        {"owner": "muller sohne"},
        {"owner": "Gen* storage"},
        {"inventor": "Inventor Example"},
        {"must": ["LIGHT emitting", "zircon*"]},
        {"must": ["it's 100%", "c++"]},
        {"must": "lamp", "without": ["pump", "zircon"]},
    ],
)
def test_a_filter_finds_its_one_document(crowded, text, filters):
    assert crowded.search(text, **filters)["id"].to_list() == ["EP1000000A1"]


@pytest.mark.parametrize(
    "filters",
    [
        {"owner": "GE"},
        {"owner": "Müller Storage"},
        {"must": "zircon"},
        {"must": "lamp a light"},
        {"must": "l.mp"},
    ],
)
def test_a_filter_matches_whole_words_within_one_name_or_field(crowded, filters):
    assert crowded.search("lamp", **filters).is_empty()


def test_a_record_without_text_is_listed_but_never_a_text_hit(crowded):
    assert set(crowded.search(classification="F21V")["id"]) == {"EP1000000A1", "EP1000001A1"}
    assert crowded.search("lamp", classification="F21V")["id"].to_list() == ["EP1000000A1"]


def test_claims_count_as_words(crowded):
    [hit] = crowded.search("zirconia", ranking="keyword").to_dicts()
    assert (hit["reasons"], hit["url"]) == (
        ["shares zirconia"],
        "https://patents.google.com/patent/EP1000000A1",
    )


HOSTILE = [
    "x' OR '1'='1",
    '"a" AND NOT (b*',
    "a\\",
    "a\\'; DROP TABLE documents; --",
    "%a_",
    "text:(a",
    "a\x00b",
    "`id`",
]


@pytest.mark.parametrize("text", HOSTILE)
def test_syntax_is_only_text(corpus, text):
    fields = {"family_id": text, "classifications": [text], "organisations": [text], "office": text}
    odd = Document(text, f"Pump {text}", citations=[Citation(text + "2")], **fields)
    corpus.add(odd, Document("plain", "Pump", organisations=["Plain"], classifications=["F04C"]), defer_vectors=True)
    for name in ("owner", "classification", "office", "must"):
        assert corpus.search(f"pump {text}", **{name: text})["id"].to_list() == [text]
    assert corpus.search(like=text)["id"].to_list() == ["plain"]
    assert corpus.remove(text) == [text]
    assert (corpus.info()["documents"], corpus.info()["citations"]) == (1, 0)


def test_vector_ranking_is_exact_cosine(demo, tmp_path):
    demo.export(tmp_path / "all.parquet", vectors=True)
    stored = pl.read_parquet(tmp_path / "all.parquet")
    query = antecede.encode(pl.DataFrame({"id": ["q"], "text": ["ice on a wing"]}))["vector"].to_numpy()[0]
    expected = stored.select("id", score=stored["vector"].to_numpy() @ query).sort(-pl.col("score"), "id").head(20)
    hits = demo.search("ice on a wing", ranking="vector", every_member=True, top=20)
    np.testing.assert_allclose(hits["score"], expected["score"], atol=1e-5)
    assert set(hits["id"].head(5)) <= set(expected["id"].head(8))


def test_a_batch_gives_what_single_searches_give(demo):
    queries = RECORDS.gather_every(7).select(pl.lit("same").alias("id"), text="title")
    options = {"top": 5, "before": "2020-01-01"}
    singles = pl.concat(demo.search(text, **options) for text in queries["text"])
    assert_frame_equal(demo.search_batch(queries, **options).drop("query"), singles)


def test_a_documents_own_text_finds_it_first(demo):
    hits = demo.search_batch(RECORDS, top=1).join(RECORDS.select(query="id", own="family_id"), "query")
    assert hits.filter((pl.col("id") != pl.col("query")) & pl.col("family_id").ne_missing(pl.col("own"))).is_empty()


@pytest.mark.parametrize("ranking", ["learned", "vector", "keyword"])
def test_the_end_of_a_long_query_counts(demo, ranking):
    filler = "The applicant reserves all rights, and the drawings are not to scale unless it is so stated. " * 700
    wanted = RECORDS.filter(pl.col("kind") == "paper").row(-1, named=True)
    assert wanted["id"] in demo.search(f"{filler}\n\n{wanted['abstract']}", top=3, ranking=ranking)["id"]


def test_the_nearest_patents_lead_to_papers_despite_the_filter(demo):
    hits = demo.search(like="ZZ1000120A1", kind="paper", top=3)
    reasons = " ".join(hits["reasons"].explode())
    assert "ZZ1000112A1" in reasons
    assert "ZZ1000120A1" not in reasons  # its own citations are no evidence for it


def test_a_document_that_awaits_its_vector_is_found_and_that_is_said(corpus, caplog):
    corpus.add(RECORDS.head(40), citations=DEMO / "citations.csv")
    corpus.add(
        Document("new", "Battery cooling with graphite foam", "Graphite foam cools battery cells."),
        defer_vectors=True,
    )
    assert corpus.search("cooling battery cells with graphite foam")["id"][0] == "new"
    assert "1 of 41 documents have no vector yet" in caplog.text


def test_vector_ranking_without_vectors_is_an_error_not_an_empty_list(corpus):
    corpus.add(Document("a", "Pump"), defer_vectors=True)
    with pytest.raises(CorpusError, match="no vectors"):
        corpus.search("pump", ranking="vector")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "query is empty"),
        ({"text": " ?! "}, "query is empty"),
        ({"text": "a " * 1_000_001}, "the limit is"),
        ({"text": "pump", "like": "ZZ1000120A1"}, "give one query"),
        ({"text": "pump", "top": 0}, "top must be"),
        ({"text": "pump", "kind": "book"}, "kind must be"),
        ({"text": "pump", "must": "*"}, "needs a letter"),
        ({"text": "pump", "before": "01/02/2020"}, "not a date"),
        ({"text": "pump", "before": "2010", "after": "2015"}, "nothing can be"),
    ],
)
@pytest.mark.folder_only
def test_bad_requests_name_their_cause(demo, options, cause):
    with pytest.raises(InputError, match=cause):
        demo.search(**options)


@given(st.integers(0, 10_000), st.integers(1, 300), st.floats(0, 1))
def test_uncited_documents_keep_their_share_of_the_first_hundred(seed, size, share):
    random = np.random.default_rng(seed)
    text, uncited = random.normal(size=size), random.random(size) < share
    scores = text + random.normal(size=size) - 5 * uncited
    lifted = keep_uncited_in_sight(scores, text, uncited)
    assert uncited[np.argsort(-lifted)[:100]].sum() >= uncited[np.argsort(-text)[:100]].sum()
    assert sorted(lifted) == sorted(scores)
    assert np.array_equal(np.argsort(lifted[~uncited]), np.argsort(scores[~uncited]))


def test_a_document_comes_before_the_classics_that_it_cites(demo):
    with demo.store.read() as snapshot:
        documents = pl.concat(snapshot.scan(["id", "title", "abstract", "family_id"])).drop_nulls("abstract")
    first = demo.search_batch(documents.select("id", "title", "abstract"), top=1)
    pairs = first.join(documents, left_on="query", right_on="id")
    assert pairs.filter(
        pl.col("query") != pl.col("id"), ~pl.col("family_id").eq_missing(pl.col("family_id_right"))
    ).is_empty()
